#include "history/nights.h"

#include "base/clock.h"
#include "base/folder.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/shell.h"
#include "bundle/archive.h"
#include "collect/checkpoint.h"
#include "history/accepted.h"
#include "history/baseline.h"
#include "history/failures.h"
#include "history/old_nights.h"
#include "history/overview.h"
#include "history/series.h"
#include "render/formats.h"
#include "report/wording.h"
#include "verify/bundle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *folder;
    Strings names;
    Arena *arenas; // one for each night, so that threads share none
    Summary *nights;
} Loading;

static void load_night(void *context, size_t index) {
    const Loading *loading = context;
    const char *name = loading->names.at[index];
    Arena scratch = {0}, *a = &loading->arenas[index];
    Bundle bundle;
    Error err;
    if (loading->nights[index].name)
        return;
    if (ends_with(name, FAILURE_SUFFIX) || ends_with(name, CHECKPOINT_SUFFIX))
        loading->nights[index] = failure_load(a, loading->folder, name);
    else if (!bundle_check(&scratch, path_join(&scratch, loading->folder, name), &bundle, &err))
        loading->nights[index] = (Summary){.name = name, .damage = text_copy(a, err.message)};
    else if (!bundle.is_cua_evidence)
        loading->nights[index] = summarize(a, &bundle.judgement, name);
    arena_free(&scratch);
}

static int by_time(const void *left, const void *right) {
    const Summary *l = left, *r = right;
    if (l->order != r->order)
        return l->order < r->order ? -1 : 1;
    return strcmp(l->name, r->name);
}

static void release_arena(void *arena) {
    arena_free(arena);
}

// Whether two summaries describe the same run. Their start times need only agree to a millisecond, since the
// manifest rounds them.
static bool is_same_night(const Summary *one, const Summary *other) {
    if (one->damage || other->damage || one->failure || other->failure)
        return equal(one->name, other->name);
    return fabs(one->began - other->began) < 0.001 && equal(one->plan, other->plan) &&
           equal(one->asked.work, other->asked.work) && equal(one->chip, other->chip);
}

// Whether the folder's entry `name` is a night. `names` lists the whole folder. A checkpoint counts only if
// its run has died, and left neither a bundle nor a failure file.
static bool is_night(Arena *a, const char *folder, Strings names, const char *name) {
    if (*name == '.')
        return false;
    if (!ends_with(name, CHECKPOINT_SUFFIX))
        return ends_with(name, FAILURE_SUFFIX) || looks_like_bundle(a, folder, name);
    const char *stem = without_suffix(a, name, CHECKPOINT_SUFFIX), *path = path_join(a, folder, name);
    EACH (other, names)
        if (equal(without_suffix(a, unpacked_name(a, *other), FAILURE_SUFFIX), stem))
            return false;
    return is_checkpoint(a, path) && !checkpoint_is_held(a, path);
}

bool history_load(Arena *a, const char *folder, Summaries *nights, Error *err) {
    Strings all, accepted = {0};
    Loading loading = {.folder = folder};
    if (!list_folder(a, folder, &all, err))
        return false;
    if (!accepted_names(a, folder, &accepted, err))
        return false;
    EACH (name, all)
        if (is_night(a, folder, all, *name))
            PUSH(a, loading.names, *name);
    if (!nights->count)
        warn_of_unknown_names(a, accepted, loading.names);
    loading.arenas = NEW(a, Arena, loading.names.count);
    loading.nights = NEW(a, Summary, loading.names.count);
    EACH (known, *nights) {
        int at = name_index(known->name, loading.names.at, (int)loading.names.count);
        if (at >= 0 && !known->failure)
            loading.nights[at] = *known;
    }
    for_each_in_parallel(loading.names.count, load_night, &loading);

    *nights = (Summaries){0};
    for (size_t i = 0; i < loading.names.count; i++) {
        Summary night = loading.nights[i];
        arena_defer(a, release_arena, &loading.arenas[i]);
        night.path = path_join(a, folder, loading.names.at[i]);
        night.accepted = night.name && has_string(accepted, unpacked_name(a, night.name));
        // A damaged night's own date can't be trusted, so it is sorted with the night whose name comes just
        // before its own.
        if (night.damage && nights->count)
            night.order = LAST(*nights).order;
        // A night that is there both as a folder and packed counts once.
        bool repeated = false;
        EACH (other, *nights)
            if (is_same_night(other, &night)) {
                repeated = true;
                other->accepted |= night.accepted;
            }
        if (night.name && !repeated)
            PUSH(a, *nights, night);
    }
    if (nights->count)
        qsort(nights->at, nights->count, sizeof *nights->at, by_time);
    EACH (night, *nights)
        series_admit(a, *nights, night);
    return true;
}

// Returns the nights before `run`, followed by `run`. If `run` is already one of the nights, the history's
// own summary of it is used.
static Summaries nights_until(Arena *a, Summaries nights, const Summary *run) {
    Summaries until = {0};
    const Summary *found = NULL;
    EACH (night, nights)
        if (!found && is_same_night(night, run))
            found = night;
        else if (!found)
            PUSH(a, until, *night);
    PUSH(a, until, found ? *found : *run);
    LAST(until).strict |= run->strict;
    series_admit(a, nights, &LAST(until));
    return until;
}

Comparison status_in_history(Arena *a, Summaries nights, const Summary *run, double margin) {
    Summaries until = nights_until(a, nights, run);
    return compare_history(a, until, margin)[until.count - 1];
}

Comparison compare_with_history(Arena *a, const char *folder, Summaries nights, const Summary *run,
                                double margin) {
    Summaries until = nights_until(a, nights, run);
    Comparison c = compare_history(a, until, margin)[until.count - 1];
    if (LAST(until).path && c.can_be_accepted)
        PUSH(
            a, c.notes,
            FINDING(a, HOW_TO_ACCEPT, .texts = {shell_quoted(a, folder), shell_quoted(a, LAST(until).name)}));
    EACH (night, until)
        if (night->damage) {
            PUSH(a, c.notes, FINDING(a, NIGHT_LEFT_OUT, .texts = {night->name, night->damage}));
            inform("warning: %s", describe(a, LAST(c.notes)));
        }
    return c;
}

// A certificate is superseded by a later run of the same series in the same environment, if that run has the
// same verdict or was rejected for a fault of the shim.
static bool is_superseded(Arena *a, Summaries nights, const Summary *night) {
    for (const Summary *later = night + 1; later < nights.at + nights.count; later++)
        if (later->is_servable &&
            (later->verdict == night->verdict ||
             (later->verdict == REJECTED && later->cause->blame == BLAME_SHIM)) &&
            same_series(later, night) &&
            !environment_changes(a, night->environment, later->environment).count)
            return true;
    return false;
}

bool history_certificates(Arena *a, const char *folder, Strings *paths, Error *err) {
    Summaries nights = {0};
    if (!history_load(a, folder, &nights, err))
        return false;
    bool has_real_run = false;
    EACH (night, nights)
        has_real_run |= night->is_servable && !night->rehearsal;
    for (size_t i = nights.count; i-- > 0;)
        if (nights.at[i].is_servable && nights.at[i].verdict == (has_real_run ? CERTIFIED : REHEARSAL) &&
            !is_superseded(a, nights, &nights.at[i]))
            PUSH(a, *paths, nights.at[i].path);
    return paths->count ||
           FAIL(err, STATUS_EVIDENCE,
                "%s has no certificate of a model that can be served: no run there shows that the shim "
                "works, or a later run was rejected. See `metalproof history %s`",
                folder, shell_quoted(a, folder));
}

const char *history_write_page(Arena *a, const char *folder, Summaries nights) {
    const char *path = path_join(a, folder, HISTORY_PAGE);
    Arena scratch = {0};
    Error err;
    bool written = false;
    if (!path_exists(path) || contains(read_text_or(&scratch, path, BUNDLE_MAX_BYTES, NULL), HISTORY_TITLE)) {
        History history = {.name = base_name(folder),
                           .link = ".",
                           .nights = nights,
                           .comparisons = compare_history(&scratch, nights, DEFAULT_MARGIN)};
        Fleet fleet = fleet_of(&scratch, &history, 1, clock_wall(), USUAL_MAX_AGE_DAYS);
        Document doc = history_document(&scratch, &fleet);
        doc = doc_with_texts_changed(&doc, without_home);
        written = replace_file(path, bytes_of(render(&doc, "html")), &err);
    }
    arena_free(&scratch);
    return written ? path : NULL;
}
