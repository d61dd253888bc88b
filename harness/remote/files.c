#include "remote/files.h"

#include "base/file.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/sha256.h"
#include "base/system.h"

#include <stdio.h>
#include <unistd.h>

static const char *const script = "harness/remote/files.sh";

// ssh hands the whole command to a shell as one argument, whose length is limited.
enum { PATHS_IN_A_COMMAND = 100 };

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

static const char *short_digest(Arena *a, const char *text) {
    return format(a, "%.16s", sha256(a, bytes_of(text)));
}

bool store_claim(Arena *a, const Store *store, const char *source, Strings names, Error *err) {
    Reply reply;
    // The label includes this machine's name, since several hosts may share a guest.
    const char *use = source ? short_digest(a, format(a, "%s %s", own_host_name(a), source)) : "";
    const char *guard = or_else(store->guard, "");
    return !names.count || target_run(a, store->target, script,
                                      STRINGS("claim", store->folder, use, short_digest(a, guard), guard,
                                              join(a, names, " ")),
                                      NULL, &reply, err);
}

void store_sweep(const Store *store) {
    target_tidy(store->target, script, STRINGS("sweep", store->folder));
}

bool target_link(Arena *a, const Target *target, Pairs links, Error *err) {
    for (size_t done = 0; done < links.count;) {
        Strings args = {0};
        Reply reply;
        PUSH(a, args, "link");
        for (; done < links.count && args.count < PATHS_IN_A_COMMAND; done++)
            push_all(a, &args, STRINGS(links.at[done].value, links.at[done].key));
        if (!target_run(a, target, script, args, NULL, &reply, err))
            return false;
    }
    return true;
}

// Copies each file to the path of its counterpart in `staged`, unless the same bytes are there.
static bool copy_missing(Arena *a, const Store *store, Files files, Files staged, Error *err) {
    const Target *target = store->target;
    if (!target_hash(a, target, store->cache, store->folder, staged, err))
        return false;
    Pairs links = {0};
    Strings sent = {0};
    bool has_swept = false;
    for (size_t i = 0; i < files.count; i++) {
        const File *from = &files.at[i];
        File *to = &staged.at[i];
        if (target->dry || equal(from->sha256, to->sha256))
            continue;
        to->sha256 = from->sha256;
        if (from->link)
            PUSH(a, links, (Pair){to->path, from->link});
        if (from->link || has_string(sent, to->path))
            continue;
        double size = file_size(from->path);
        // Before the first large copy, garbage-collect the store, so that replaced versions make room.
        if (size > 16.0 * MIB && !target->local && !has_swept) {
            store_sweep(store);
            has_swept = true;
        }
        // Only a copy that takes a while is mentioned.
        if (!target->local && !store->cache->read_only && size > (i ? 16.0 : 0.25) * MIB)
            inform("Copying %s (%s) to %s", from->name, human_size(a, size), target->spec);
        Reply reply;
        if (!target_run(a, target, script,
                        STRINGS("receive", to->path, from->sha256, format(a, "%.0f", size / 1024)),
                        from->path, &reply, err))
            return false;
        PUSH(a, sent, to->path);
    }
    return target_link(a, target, links, err);
}

// Returns the name of the files' folder in the store, made from their hashes. In a dry run a file may have no
// hash yet, and the name is then a placeholder.
static const char *name_for(Arena *a, Files files) {
    EACH (file, files)
        if (!file->sha256)
            return "HASH";
    return format(a, "%.16s", files_digest(a, file_hashes(a, files)));
}

static File staged_at(const File *file, const char *path) {
    return (File){.name = file->name, .path = path, .link = file->link, .is_private = file->is_private};
}

bool store_together(Arena *a, const Store *store, const char *source, Files files, Files *staged,
                    Error *err) {
    const char *name = name_for(a, files);
    *staged = (Files){0};
    EACH (file, files)
        PUSH(a, *staged, staged_at(file, format(a, "%s/staged/%s/%s", store->folder, name, file->name)));
    return store_claim(a, store, source, STRINGS(name), err) && copy_missing(a, store, files, *staged, err);
}

bool store_apart(Arena *a, const Store *store, const char *source, Files files, Files *staged, Error *err) {
    Strings names = {0};
    *staged = (Files){0};
    EACH (file, files) {
        // A lone file keeps its name, since a program may be given this very path.
        const char *leaf = files.count == 1 ? base_name(file->name) : "data";
        if (!file->is_private)
            PUSH(a, names, name_for(a, (Files){.at = file, .count = 1}));
        PUSH(a, *staged,
             staged_at(file, file->is_private
                                 ? format(a, "%s/private/%s/%s", store->guard, random_token(a), leaf)
                                 : format(a, "%s/staged/%s/%s", store->folder, LAST(names), leaf)));
    }
    return store_claim(a, store, source, names, err) && copy_missing(a, store, files, *staged, err);
}

// Returns the offset of the real data in a fetched file, which starts with the login shell's banner and our
// marker line.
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
