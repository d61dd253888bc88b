#include "history/failures.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "collect/checkpoint.h"

#include <math.h>
#include <unistd.h>

// An error's first line, and the last line of any log that it quotes.
static const char *gist(Arena *a, const char *error) {
    const char *first = without_suffix(a, rest_of_line(a, error), ". Its last lines:"), *last = NULL;
    for (const char *rest = error; (rest = after(rest, "\n  | "));)
        last = rest_of_line(a, rest);
    return last ? format(a, "%s (%s)", first, last) : first;
}

Summary failed_night(Arena *a, const char *name, const Record *record, const char *error) {
    return (Summary){.name = format(a, "%s" FAILURE_SUFFIX, name),
                     .began = record->began,
                     .order = night_order(record),
                     .failure = gist(a, error),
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
    put_text(root, "error", night->failure);
    if (!make_folders(folder, err))
        return false;
    return replace_file(path_join(a, folder, night->name), bytes_of(json_print(a, root)), err);
}

Summary failure_load(Arena *a, const char *folder, const char *name) {
    JsonReader r;
    Error err;
    if (!json_open(&r, a, name, read_text_or(a, path_join(a, folder, name), MIB, ""), &err))
        return (Summary){.name = name, .damage = copy(a, err.message)};
    Summary night = {.name = name,
                     .began = json_number(&r, r.root, "began", 0, 1e11, 0),
                     .order = json_number(&r, r.root, "order", 0, 1e11, 0),
                     .failure = json_string(&r, r.root, "error", "its cause is not on record"),
                     .verdict = PARTIAL,
                     .plan = json_string(&r, r.root, "plan", "unknown"),
                     .gpu_cores = NAN};
    return r.failed ? (Summary){.name = name, .damage = copy(a, err.message)} : night;
}

void failure_forget(Arena *a, const char *out) {
    unlink(format(a, "%s" FAILURE_SUFFIX, out));
}
