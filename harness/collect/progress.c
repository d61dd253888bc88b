#include "collect/progress.h"

#include "base/terminal.h"
#include "judge/stats.h"

#include <math.h>

// Estimates a trial's time from the published speeds, with one more sample for the warm-up. NAN if none are
// published.
static double published_seconds(const Plan *plan, const Arm *arm, int group) {
    double seconds = 0;
    EACH (workload, plan->workloads)
        EACH (row, plan->published.rows)
            if (workload->group == group && equal(row->workload, workload->name))
                seconds += (arm->samples + 1) * (workload->prompt + workload->generate) /
                           row->medians[arm->role == STOCK ? STOCK : UNLOCKED];
    return seconds > 0 ? seconds : NAN;
}

// Returns the median time. For an even count it is the lower of the two middle values, not their mean, since
// the first process may be many times slower than the rest.
static double usual_of(Arena *a, Numbers seconds) {
    if (seconds.count && seconds.count % 2 == 0)
        PUSH(a, seconds, 0);
    return median(a, seconds);
}

// How long this trial usually takes. For an arm that has not run yet, the last trial's time is scaled by the
// published speeds, if there are any.
static double expected_seconds(Arena *a, const Record *record, const Arm *arm, int group) {
    const Plan *plan = &record->plan;
    Numbers own = {0};
    EACH (trial, record->trials)
        if (equal(trial->arm, arm->name) && trial->group == group)
            PUSH(a, own, trial->seconds + fmin(trial->waited_seconds, 1));
    if (own.count)
        return usual_of(a, own);
    double published = published_seconds(plan, arm, group);
    if (!record->trials.count)
        return published;
    const Process *last = &LAST(record->trials);
    double scale = published / published_seconds(plan, plan_arm(plan, last->arm), last->group);
    return last->seconds * (isnan(scale) ? 1 : scale);
}

static double trials_left(Arena *a, const Record *record, double fallback) {
    const Plan *plan = &record->plan;
    double seconds = 0;
    EACH (arm, plan->arms)
        for (int group = 0; group < plan->groups && plan_has_trials(plan); group++) {
            int turns = 0;
            for (int round = 1; round <= plan->rounds; round++)
                turns += record_has_turn(record, arm, round);
            EACH (trial, record->trials)
                turns -= equal(trial->arm, arm->name) && trial->group == group && !trial->discarded;
            double each = expected_seconds(a, record, arm, group);
            seconds += turns > 0 ? turns * (isnan(each) ? fallback : each) : 0;
        }
    return seconds;
}

static bool has_process(const Record *record, ProcessKind kind, Role role, const char *label) {
    EACH (process, record->untimed)
        if (process->kind == kind && equal(process->arm, role_names[role]) &&
            (!label || equal(process->label, label)))
            return true;
    return false;
}

// How long an untimed process of that kind usually takes, or `fallback` if none has run.
static double usual_seconds(Arena *a, const Record *record, ProcessKind kind, double fallback) {
    Numbers seconds = {0};
    EACH (process, record->untimed)
        if (process->kind == kind)
            PUSH(a, seconds, process->cached ? 0 : process->seconds);
    return seconds.count ? usual_of(a, seconds) : fallback;
}

// Estimates the seconds of untimed work that are left. It assumes that every kernel passes with the first
// model that tests it, as on a healthy machine. `scoring` is the time that one scorer takes on a GPU.
static double untimed_left(Arena *a, const Record *record, double scoring) {
    const double scorings_in_a_context = 4;
    double seconds = 0, on_cpu = usual_seconds(a, record, KIND_CPU_FLOAT, scoring);
    EACH (mode, record->modes) {
        bool is_first = false;
        EACH (cell, record->grid)
            is_first |= !plan_has_trials(&record->plan) && equal(cell->modes.at->id, mode->id);
        if ((is_first || !mode->model) && !has_process(record, KIND_LOGITS, UNLOCKED, mode->id))
            seconds += mode->repeats ? scoring : 2 * scoring + on_cpu;
    }
    for (Role role = UNLOCKED; record->context && role <= HOST; role++)
        if (!has_process(record, KIND_CONTEXT, role, NULL))
            seconds += usual_seconds(a, record, KIND_CONTEXT, scorings_in_a_context * scoring);
    return seconds;
}

// How long one scorer usually takes. On a cold GPU the first can take minutes, and the rest under a second
// each. So for a plan with no trials, this returns NAN until a few scorers have run.
static double usual_scoring(Arena *a, const Record *record) {
    enum { LEAST_SCORINGS = 5 };
    const Plan *plan = &record->plan;
    int scorings = 0;
    EACH (process, record->untimed)
        scorings += process->kind == KIND_LOGITS;
    if (!plan_has_trials(plan) && scorings < LEAST_SCORINGS)
        return NAN;
    double trial = record->trials.count ? expected_seconds(a, record, &plan->core[UNLOCKED], 0) : NAN;
    return usual_seconds(a, record, KIND_LOGITS, trial);
}

void show_step(const Record *record, const char *format, ...) {
    Arena a = {0};
    va_list args;
    va_start(args, format);
    double scoring = usual_scoring(&a, record);
    progress_show(vformat(&a, format, args),
                  trials_left(&a, record, scoring) + untimed_left(&a, record, scoring));
    va_end(args);
    arena_free(&a);
}
