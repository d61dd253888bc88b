#include "remote/files.h"

#include "base/file.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/sha256.h"

#include <stdio.h>
#include <unistd.h>

static const char *const script = "harness/remote/files.sh";

static bool hash_remotely(Arena *a, const Target *target, const Cache *cache, const char *store, Files files,
                          Error *err) {
    Strings args = {0};
    push_all(a, &args, STRINGS("hash", store, cache->rehash ? "forget" : "recall"));
    EACH (file, files)
        PUSH(a, args, file->path);
    Reply reply;
    if (!target_run(a, target, script, args, NULL, &reply, err))
        return false;
    Strings lines = split(a, reply.out, '\n');
    for (size_t i = 0; i < files.count && lines.count == files.count; i++)
        files.at[i].sha256 = sha256_parse(a, lines.at[i]);
    return lines.count == files.count ||
           FAIL(err, STATUS_SYSTEM, "%s could not hash its files; check its disk, and run this again%s",
                target->spec, log_tail(a, reply.err));
}

bool target_hash(Arena *a, const Target *target, const Cache *cache, const char *store, Files files,
                 Error *err) {
    enum { PATHS_IN_A_COMMAND = 100 }; // ssh hands the whole command to a shell as one argument
    if (target->dry)
        return true;
    EACH (file, files) {
        file->sha256 = NULL;
        if (target->local && is_file(file->path) && !cache_hash(a, cache, file->path, &file->sha256, err))
            return false;
    }
    for (size_t done = 0; !target->local && done < files.count; done += PATHS_IN_A_COMMAND) {
        size_t left = files.count - done;
        Files some = {.at = files.at + done, .count = left < PATHS_IN_A_COMMAND ? left : PATHS_IN_A_COMMAND};
        if (!hash_remotely(a, target, cache, store, some, err))
            return false;
    }
    return true;
}

const char *staged_folder(Arena *a, const char *store, Files files) {
    EACH (file, files)
        if (!file->sha256)
            return format(a, "%s/staged/HASH", store); // in a dry run, for what is not here yet
    return format(a, "%s/staged/%.16s", store, files_digest(a, file_hashes(a, files)));
}

bool target_stage(Arena *a, const Target *target, const Cache *cache, const char *store, Files files,
                  Files *staged, Error *err) {
    const char *folder = staged_folder(a, store, files);
    *staged = (Files){0};
    EACH (file, files)
        PUSH(a, *staged,
             (File){.name = file->name, .path = path_join(a, folder, file->name), .link = file->link});
    if (!target_hash(a, target, cache, store, *staged, err))
        return false;

    Reply reply;
    Strings links = {0};
    PUSH(a, links, "link");
    for (size_t i = 0; i < files.count; i++) {
        const File *from = &files.at[i];
        File *to = &staged->at[i];
        if (target->dry || equal(from->sha256, to->sha256))
            continue;
        to->sha256 = from->sha256;
        if (from->link) {
            push_all(a, &links, STRINGS(from->link, to->path));
            continue;
        }
        double size = file_size(from->path);
        // Only a copy that takes a while is mentioned.
        if (!target->local && !cache->read_only && size > (i ? 16.0 : 0.25) * MIB)
            inform("Copying %s (%s) to %s", from->name, human_size(a, size), target->spec);
        if (!target_run(a, target, script,
                        STRINGS("receive", to->path, from->sha256, format(a, "%.0f", size / 1024)),
                        from->path, &reply, err))
            return false;
    }
    return links.count == 1 || target_run(a, target, script, links, NULL, &reply, err);
}

// The copy starts with whatever the login shell printed, and then our mark.
static long past_banner(const char *path) {
    char start[65536] = "";
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return 0;
    start[fread(start, 1, sizeof start - 1, stream)] = '\0';
    fclose(stream);
    const char *rest = after_banner(start, NULL);
    return rest ? rest - start : 0;
}

bool target_take(Arena *a, const Target *target, const char *there, const char *here, long *offset,
                 Error *err) {
    enum { MISSING = 2 };
    *offset = 0;
    if (target->local)
        return !path_exists(there) || move_path(there, here, err);
    Command command = target_command(a, target, script, STRINGS("send", there));
    command.output_file = here;
    Child child;
    if (!child_run(a, &command, NULL, &child, err))
        return false;
    if (child.exit == MISSING)
        unlink(here);
    else if (child.exit != 0)
        return FAIL(err, STATUS_SYSTEM, "cannot copy %s from %s to %s; check the connection and that disk%s",
                    base_name(there), target->spec, parent_of(a, here),
                    log_tail(a, after_banner(child.err.data, NULL)));
    *offset = past_banner(here);
    return true;
}

bool target_check_room(Arena *a, const Target *target, const char *folder, double needed, const char *purpose,
                       Error *err) {
    Reply reply;
    if (!target_run(a, target, script, STRINGS("room", folder), NULL, &reply, err))
        return false;
    double free = 1024 * leading_number(reply.out);
    return !(free < needed) ||
           FAIL(err, STATUS_SYSTEM, "the disk of %s on %s has %s free, and %s needs %s; make room there",
                folder, target->local ? this_machine.spec : target->spec, human_size(a, free), purpose,
                human_size(a, needed));
}
