// The raw files are flushed to disk before the manifest is replaced, so every file that the manifest names is
// complete.
#include "collect/checkpoint.h"

#include "base/clock.h"
#include "base/folder.h"
#include "base/path.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "bundle/upgrade.h"
#include "engine/plan_reading.h"
#include "store/private.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const request_name = "request.json";

const char *checkpoint_folder(Arena *a, const char *out) {
    return format(a, "%s" CHECKPOINT_SUFFIX, out);
}

bool is_checkpoint(Arena *a, const char *folder) {
    return path_exists(path_join(a, folder, request_name)) && !path_exists(path_join(a, folder, SUMS_NAME));
}

const char *resumed_out(Arena *a, const char *given) {
    const char *out = without_suffix(a, given, CHECKPOINT_SUFFIX);
    Strings names = path_exists(checkpoint_folder(a, out)) ? (Strings){0} : names_in(a, out);
    // Prefer the latest unfinished run. A sealed run's checkpoint will do too, since each
    // checkpoint names its whole batch.
    const char *unfinished = NULL, *sealed = NULL;
    EACH (name, names) {
        const char *run = path_join(a, out, without_suffix(a, *name, CHECKPOINT_SUFFIX));
        if (ends_with(*name, CHECKPOINT_SUFFIX))
            *(path_exists(run) ? &sealed : &unfinished) = run;
    }
    return or_else(or_else(unfinished, sealed), out);
}

void checkpoint_hold(Arena *a, const char *folder) {
    chmod(folder, S_IRWXU); // its logs and paths are not redacted yet
    int fd = open(path_join(a, folder, request_name), O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    flock(fd, LOCK_EX);
    close_with_arena(a, fd);
}

bool checkpoint_is_held(Arena *a, const char *folder) {
    return is_locked(path_join(a, folder, request_name));
}

bool checkpoint_is_empty(Arena *a, const char *folder) {
    Strings names = names_in(a, folder);
    EACH (name, names)
        if (!equal(*name, request_name) && !equal(*name, MANIFEST_NAME) && !is_litter(*name))
            return false;
    return is_checkpoint(a, folder) && !checkpoint_is_held(a, folder);
}

// Returns the checkpoint's manifest. It leaves out the shim, which a resumed run looks up again.
static Bytes manifest_of(Arena *a, const Record *record) {
    Record saved = *record;
    saved.plan.source = plan_resolved(a, &record->plan);
    saved.shim_name = NULL;
    saved.shim_source = (Contents){0};
    return bytes_of(private_put_aside(a, manifest_json(a, &saved)));
}

bool checkpoint_create(Arena *a, const char *folder, const Record *record, const Json *request,
                       Checkpoint *checkpoint, Error *err) {
    Contents contents = {0};
    contents_add(a, &contents, MANIFEST_NAME, manifest_of(a, record));
    contents_add(a, &contents, request_name, bytes_of(private_put_aside(a, request)));
    if (!contents_save(&contents, folder, err))
        return false;
    checkpoint_hold(a, folder);
    *checkpoint = (Checkpoint){.folder = folder};
    return true;
}

static bool save(Arena *a, Checkpoint *checkpoint, const Record *record, Error *err) {
    Contents files = {0};
    for (size_t i = checkpoint->trials; i < record->trials.count; i++)
        process_files(a, &record->trials.at[i], &files);
    for (size_t i = checkpoint->untimed; i < record->untimed.count; i++)
        process_files(a, &record->untimed.at[i], &files);
    EACH (file, files.entries)
        file->bytes = bytes_of(with_private_marks(a, file->bytes.data));
    if (!contents_write(a, &files, checkpoint->folder, err))
        return false;
    if (!replace_file(path_join(a, checkpoint->folder, MANIFEST_NAME), manifest_of(a, record), err))
        return false;
    checkpoint->trials = record->trials.count;
    checkpoint->untimed = record->untimed.count;
    checkpoint->saved_at = clock_awake();
    return true;
}

bool checkpoint_save(Checkpoint *checkpoint, const Record *record, Error *err) {
    if (!checkpoint->folder)
        return true;
    Arena a = {0};
    bool ok = save(&a, checkpoint, record, err);
    arena_free(&a);
    return ok;
}

// A long manifest can take more time to write than a very short trial takes to run.
bool checkpoint_save_soon(Checkpoint *checkpoint, const Record *record, Error *err) {
    enum { LONG_RECORD = 32 };
    if (record->trials.count + record->untimed.count > LONG_RECORD &&
        clock_awake() < checkpoint->saved_at + 1)
        return true;
    return checkpoint_save(checkpoint, record, err);
}

static bool cannot_resume(const char *folder, Error *err) {
    return FAIL(err, STATUS_INPUT, "%s can't be resumed: %s", folder, err->message);
}

bool checkpoint_load(Arena *a, const char *folder, Record *record, Checkpoint *checkpoint, Error *err) {
    Contents contents;
    if (!contents_load(a, folder, &contents, err))
        return cannot_resume(folder, err);
    const Bytes *saved = contents_find(&contents, MANIFEST_NAME);
    const char *manifest;
    if (saved && !private_put_back(a, saved->data, &manifest, err))
        return cannot_resume(folder, err);
    if (saved)
        contents_set(a, &contents, MANIFEST_NAME, bytes_of(manifest));
    EACH (file, contents.entries)
        if (starts_with(file->name, "raw/"))
            file->bytes = bytes_of(with_private_values(a, file->bytes.data));
    if (!record_read(a, &contents, record, &(Strings){0}, err))
        return cannot_resume(folder, err);
    const char *obstacle = upgrade_why_not_resumed(record);
    if (obstacle)
        return FAIL(err, STATUS_INPUT, "%s can't be resumed: %s", folder, obstacle);
    // Fill in the defaults of the checkpoint's own format, so that the resumed run does not get the current
    // format's defaults instead.
    record->plan.source = plan_resolved(a, &record->plan);
    *checkpoint =
        (Checkpoint){.folder = folder, .trials = record->trials.count, .untimed = record->untimed.count};
    return true;
}

bool checkpoint_request(Arena *a, const char *folder, JsonReader *request, Error *err) {
    const char *text;
    if (!read_text(a, path_join(a, folder, request_name), MIB, &text, err) ||
        !private_put_back(a, text, &text, err))
        return cannot_resume(folder, err);
    return json_open(request, a, request_name, text, err) || cannot_resume(folder, err);
}
