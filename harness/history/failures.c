#include "history/failures.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/phrase.h"
#include "bundle/manifest.h"
#include "collect/checkpoint.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

Summary failed_night(Arena *a, const char *name, const Record *record, const char *error) {
    return (Summary){.name = format(a, "%s" FAILURE_SUFFIX, name),
                     .began = record->began,
                     .order = night_order(record),
                     .failure = log_gist(a, error),
                     .asked.request = record->request,
                     .rehearsal = record->plan.rehearsal,
                     .verdict = PARTIAL,
                     .plan = record->plan.name,
                     .gpu_cores = NAN};
}

bool failure_save(Arena *a, const char *folder, const Summary *night, Error *err) {
    Json *root = new_object(a);
    put_number(root, "format", 1);
    put_text(root, "created", utc_time(a, night->began));
    put_rounded(root, "began", night->began, 3);
    put_rounded(root, "order", night->order, 3);
    put_text(root, "plan", night->plan);
    put_text(root, "request", night->asked.request);
    put_bool(root, "rehearsal", night->rehearsal);
    put_text(root, "error", night->failure);
    const char *path = path_join(a, folder, night->name);
    // If the disk is full, an empty file may still fit, and its name alone records that the night failed.
    return make_folders(folder, err) &&
           (replace_file(path, bytes_of(json_print(a, root)), err) || write_file(path, bytes_of(""), err));
}

// Makes a failed night's summary from nothing but its file's name (DATE-PLAN) and modification time.
static Summary night_by_name(Arena *a, const char *path, const char *stem, const char *failure) {
    struct stat info;
    double began =
        stat(path, &info) == 0 ? (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9 : 0;
    return (Summary){.name = text_copy(a, base_name(path)),
                     .began = began,
                     .order = began,
                     .failure = failure,
                     .verdict = PARTIAL,
                     .plan = or_else(text_after(stem, "Z-"), "unknown"),
                     .gpu_cores = NAN};
}

static Summary killed_night(Arena *a, const char *path) {
    Summary night = night_by_name(a, path, without_suffix(a, base_name(path), CHECKPOINT_SUFFIX),
                                  "the run was cut off, as by a time limit, a full disk or a restart");
    Arena scratch = {0};
    JsonReader r;
    Error unread;
    if (json_open(&r, &scratch, MANIFEST_NAME,
                  read_text_or(&scratch, path_join(a, path, MANIFEST_NAME), BUNDLE_MAX_BYTES, ""), &unread)) {
        night.began = json_number(&r, r.root, "began", 0, 1e11, night.began);
        night.order = night_order(&(Record){
            .began = night.began, .position.follows = json_number(&r, r.root, "follows", 0, 1e11, 0)});
        night.plan = text_copy(a, or_else(member_text(member(r.root, "plan"), "name"), night.plan));
        night.rehearsal = cJSON_IsTrue(member(member(r.root, "plan"), "rehearsal"));
        night.asked.request = text_copy(a, member_text(r.root, "request"));
    }
    arena_free(&scratch);
    return night;
}

Summary failure_load(Arena *a, const char *folder, const char *name) {
    const char *path = path_join(a, folder, name);
    if (ends_with(name, CHECKPOINT_SUFFIX))
        return killed_night(a, path);
    Summary night = night_by_name(a, path, without_suffix(a, name, FAILURE_SUFFIX),
                                  "its cause is not on record; the disk may have been full");
    if (file_size(path) == 0)
        return night;
    JsonReader r;
    Error err;
    if (!json_open(&r, a, name, read_text_or(a, path, MIB, ""), &err))
        return (Summary){.name = name, .damage = text_copy(a, err.message)};
    night.began = json_number(&r, r.root, "began", 0, 1e11, 0);
    night.order = json_number(&r, r.root, "order", 0, 1e11, 0);
    night.failure = json_string(&r, r.root, "error", night.failure);
    night.plan = json_string(&r, r.root, "plan", night.plan);
    night.rehearsal = json_bool(&r, r.root, "rehearsal", false);
    night.asked.request = json_string(&r, r.root, "request", NULL);
    return r.failed ? (Summary){.name = name, .damage = text_copy(a, err.message)} : night;
}

void failure_forget(Arena *a, const char *out) {
    unlink(format(a, "%s" FAILURE_SUFFIX, out));
}
