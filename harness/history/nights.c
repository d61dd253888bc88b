#include "history/nights.h"

#include "base/parallel.h"
#include "compare/baseline.h"
#include "report/wording.h"
#include "verify/bundle.h"

#include <stdlib.h>
#include <string.h>

static const char *const accepted_name = "accepted.txt";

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
    if (!bundle_check(&scratch, path_join(&scratch, loading->folder, name), &bundle, &err))
        loading->nights[index] = (Summary){.name = name, .damage = copy(a, err.message)};
    else if (!bundle.is_cua_evidence)
        loading->nights[index] = summarize(a, &bundle.judgement, name);
    arena_free(&scratch);
}

static int by_time(const void *left, const void *right) {
    const Summary *l = left, *r = right;
    return l->began < r->began ? -1 : l->began > r->began ? 1 : strcmp(l->name, r->name);
}

static void release_arena(void *arena) {
    arena_free(arena);
}

static bool read_accepted(Arena *a, const char *folder, Strings *names, Error *err) {
    const char *path = path_join(a, folder, accepted_name), *text = "";
    if (path_exists(path) && !read_text(a, path, MIB, &text, err))
        return false;
    *names = split(a, text, '\n');
    EACH (name, *names)
        *name = unpacked_name(a, rest_of_line(a, *name));
    return true;
}

bool history_load(Arena *a, const char *folder, Summaries *nights, Error *err) {
    Strings all, accepted;
    Loading loading = {.folder = folder};
    if (!list_folder(a, folder, &all, err) || !read_accepted(a, folder, &accepted, err))
        return false;
    EACH (name, all)
        if (looks_like_bundle(a, folder, *name))
            PUSH(a, loading.names, *name);
    loading.arenas = NEW(a, Arena, loading.names.count);
    loading.nights = NEW(a, Summary, loading.names.count);
    for_each_in_parallel(loading.names.count, load_night, &loading);

    *nights = (Summaries){0};
    for (size_t i = 0; i < loading.names.count; i++) {
        Summary night = loading.nights[i];
        arena_defer(a, release_arena, &loading.arenas[i]);
        night.accepted = night.name && has_string(accepted, unpacked_name(a, night.name));
        // A damaged night's own date can't be trusted, so it stays beside its neighbour by name.
        if (night.damage && nights->count)
            night.began = LAST(*nights).began;
        // A night that is there both as a folder and packed counts once.
        bool repeated = false;
        EACH (other, *nights)
            if (other->began == night.began && same_series(other, &night)) {
                repeated = true;
                other->accepted |= night.accepted;
            }
        if (night.name && !repeated)
            PUSH(a, *nights, night);
    }
    if (nights->count)
        qsort(nights->at, nights->count, sizeof *nights->at, by_time);
    return true;
}

bool compare_with_history(Arena *a, const char *folder, const Summary *run, double margin, Comparison *c,
                          Error *err) {
    Summaries nights;
    if (!history_load(a, folder, &nights, err))
        return false;
    size_t at = 0;
    while (at < nights.count && (nights.at[at].began != run->began || !same_series(&nights.at[at], run)))
        at++;
    bool among_them = at < nights.count;
    if (!among_them)
        PUSH(a, nights, *run);
    nights.count = at + 1;
    *c = compare_history(a, nights, margin)[at];
    if (among_them && c->outcome == REGRESSED)
        PUSH(a, c->notes,
             FINDING(a, HOW_TO_ACCEPT,
                     .texts = {shell_quoted(a, folder), shell_quoted(a, nights.at[at].name)}));
    EACH (night, nights)
        if (night->damage)
            inform("warning: %s is left out of the history: %s", night->name, night->damage);
    return true;
}

bool history_accept(Arena *a, const char *folder, const char *given, Error *err) {
    const char *name = base_name(absolute(a, given));
    Summaries nights;
    if (!history_load(a, folder, &nights, err))
        return false;
    const Summary *chosen = NULL;
    EACH (night, nights)
        chosen = equal(night->name, name) ? night : chosen;
    if (!chosen)
        return FAIL(err, STATUS_INPUT, "%s has no bundle named %s; `metalproof history` lists its nights",
                    folder, name);
    if (!is_usable(chosen))
        return FAIL(err, STATUS_EVIDENCE, "%s can't be a baseline: %s. Accept a sound night", name,
                    or_else(chosen->damage, describe(a, chosen->cause)));

    // Going back to an earlier night takes back the later acceptances of its series.
    Buffer text = {.arena = a};
    EACH (night, nights)
        if (night == chosen || (night->accepted && (night < chosen || !same_series(night, chosen))))
            addf(&text, "%s\n", night->name);
    if (!replace_file(path_join(a, folder, accepted_name), buffer_bytes(&text), err))
        return false;
    inform("Accepted %s as the baseline", name);
    return true;
}
