#include "history/prune.h"

#include "collect/checkpoint.h"
#include "compare/baseline.h"
#include "compare/incident.h"
#include "history/nights.h"

#include <string.h>

// Renamed first, so that a removal cut short leaves no half night.
static bool prune(Arena *a, const char *folder, const char *name, Error *err) {
    const char *doomed = aside_path(a, path_join(a, folder, name));
    if (!move_path(path_join(a, folder, name), doomed, err))
        return false;
    remove_tree(doomed);
    inform("Pruned %s", name);
    return true;
}

static bool is_needed(Summaries nights, const Comparison *comparisons, size_t index, int keep) {
    const Summary *night = &nights.at[index];
    const Comparison *c = &comparisons[index];
    int newer = 0;
    bool alarm = false;
    const Comparison *last = c;
    for (size_t k = index + 1; k < nights.count; k++) {
        if (comparisons[k].series != c->series)
            continue;
        last = &comparisons[k];
        // A run of unsound nights must not push the sound ones out.
        newer += is_usable(&nights.at[k]) || !is_usable(night);
        alarm = is_usable(&nights.at[k]) ? comparisons[k].outcome == REGRESSED : alarm;
    }
    // An incident keeps the nights that explain it, for as long as it lasts.
    bool explains = last->incident && !last->recovered && incident_rests_on(last->incident, night);
    return newer < keep || explains || night->accepted || c->is_anchor || c->ratcheted ||
           (alarm && (c->in_baseline || c->raised_alarm));
}

// An unfinished run has only its dated name to say how old it is.
static bool is_abandoned(Arena *a, const char *folder, const char *name, Summaries nights, int keep) {
    if (!is_digit(*name) || !ends_with(name, CHECKPOINT_SUFFIX))
        return false;
    int newer = 0;
    EACH (night, nights)
        newer += !night->failure && is_digit(*night->name) && strcmp(night->name, name) > 0;
    return newer >= keep && is_checkpoint(a, path_join(a, folder, name));
}

bool history_prune(Arena *a, const char *folder, int keep, Strings spare, Error *err) {
    Summaries nights;
    Strings names;
    if (!history_load(a, folder, &nights, err))
        return false;
    if (!list_folder(a, folder, &names, err))
        return false;
    sweep_folder(folder);
    const Comparison *comparisons = compare_history(a, nights, DEFAULT_MARGIN);
    for (size_t i = 0; i < nights.count; i++)
        if (!is_needed(nights, comparisons, i, keep) && !has_string(spare, nights.at[i].name) &&
            !nights.at[i].damage && !prune(a, folder, nights.at[i].name, err))
            return false;
    EACH (name, names)
        if (is_abandoned(a, folder, *name, nights, keep) && !prune(a, folder, *name, err))
            return false;
    return true;
}
