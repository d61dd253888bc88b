#include "history/prune.h"

#include "base/folder.h"
#include "base/path.h"
#include "collect/checkpoint.h"
#include "compare/incident.h"
#include "history/baseline.h"

#include <string.h>

// The night is renamed first, so that an interrupted removal does not leave half a bundle in the history.
static bool prune(Arena *a, const char *folder, const char *name, Error *err) {
    const char *doomed = aside_path(a, path_join(a, folder, name));
    if (!move_path(path_join(a, folder, name), doomed, err))
        return false;
    remove_tree(doomed);
    inform("Pruned %s", name);
    return true;
}

typedef enum { UNUSABLE, TOO_ROUGH, FIT_FOR_BASELINE } Worth;

static Worth worth(const Summary *night, const Comparison *c) {
    return !is_usable(night) ? UNUSABLE : c->turned_rough ? TOO_ROUGH : FIT_FOR_BASELINE;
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
        // Only newer nights that are at least as useful count towards `keep`. Otherwise a streak of failed or
        // rough nights would push out the good ones.
        newer += worth(&nights.at[k], last) >= worth(night, c);
        alarm = worth(&nights.at[k], last) == FIT_FOR_BASELINE ? has_outcome(last, REGRESSED) : alarm;
    }
    // While an incident is open, the nights that explain it are kept.
    bool explains = last->incident && !last->recovered && incident_rests_on(last->incident, night);
    return newer < keep || explains || night->accepted || c->is_anchor || c->raised_baseline ||
           c->proved_check || c->shows_result || (alarm && (c->in_baseline || c->raised_alarm));
}

// Whether `name` is the checkpoint of a dead run, and at least `keep` measured nights are newer. Age is
// judged by the date at the start of each name.
static bool is_abandoned(Arena *a, const char *folder, const char *name, Summaries nights, int keep) {
    if (!is_digit(*name) || !ends_with(name, CHECKPOINT_SUFFIX))
        return false;
    int newer = 0;
    EACH (night, nights)
        newer += !night->failure && is_digit(*night->name) && strcmp(night->name, name) > 0;
    return newer >= keep && is_checkpoint(a, path_join(a, folder, name)) &&
           !checkpoint_is_held(a, path_join(a, folder, name));
}

static bool is_spared(Arena *a, Strings spare, const char *name) {
    return has_string(spare, without_suffix(a, without_suffix(a, name, CHECKPOINT_SUFFIX), FAILURE_SUFFIX));
}

bool history_prune(Arena *a, const char *folder, Summaries nights, int keep, Strings spare, Error *err) {
    Strings names;
    if (!list_folder(a, folder, &names, err))
        return false;
    sweep_folder(folder);
    const Comparison *comparisons = compare_history(a, nights, DEFAULT_MARGIN);
    Strings needed = {0};
    for (size_t i = 0; i < nights.count; i++) {
        const char *name = nights.at[i].name;
        if (nights.at[i].damage || is_spared(a, spare, name) || is_needed(nights, comparisons, i, keep))
            PUSH(a, needed, name);
        else if (!ends_with(name, CHECKPOINT_SUFFIX) && !prune(a, folder, name, err))
            return false;
    }
    EACH (name, names)
        if (is_abandoned(a, folder, *name, nights, keep) && !has_string(needed, *name) &&
            !is_spared(a, spare, *name) && !prune(a, folder, *name, err))
            return false;
    return true;
}
