#include "collect/progress.h"

#include "base/terminal.h"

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

// How long this trial took last time. For an arm that has not run yet, the last trial's time
// is scaled by the published speeds, if there are any.
static double expected_seconds(const Record *record, const Arm *arm, int group) {
    const Plan *plan = &record->plan;
    for (size_t i = record->trials.count; i-- > 0;)
        if (equal(record->trials.at[i].arm, arm->name) && record->trials.at[i].group == group)
            return record->trials.at[i].seconds + fmin(record->trials.at[i].waited_seconds, 1);
    double published = published_seconds(plan, arm, group);
    if (!record->trials.count)
        return published;
    const Process *last = &LAST(record->trials);
    double scale = published / published_seconds(plan, plan_arm(plan, last->arm), last->group);
    return last->seconds * (isnan(scale) ? 1 : scale);
}

static double trials_left(const Record *record, double fallback) {
    const Plan *plan = &record->plan;
    double seconds = 0;
    EACH (arm, plan->arms)
        for (int group = 0; group < plan->groups && plan_has_trials(plan); group++) {
            int turns = 0;
            for (int round = 1; round <= plan->rounds; round++)
                turns += record_has_turn(record, arm, round);
            EACH (trial, record->trials)
                turns -= equal(trial->arm, arm->name) && trial->group == group && !trial->discarded;
            double each = expected_seconds(record, arm, group);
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

// Estimates the untimed work that is left, in processes of the usual length. It assumes a healthy machine,
// which needs only the first model for each kernel. Filling a context counts as several processes.
static double untimed_left(const Record *record) {
    enum { FOR_A_MODE = 3, FOR_A_KERNEL = 2, FOR_A_CONTEXT = 4 };
    double count = 0;
    EACH (mode, record->modes) {
        bool is_first = false;
        EACH (cell, record->grid)
            is_first |= !plan_has_trials(&record->plan) && equal(cell->modes.at->id, mode->id);
        if (!has_process(record, KIND_LOGITS, UNLOCKED, mode->id))
            count += is_first ? FOR_A_KERNEL : mode->model ? 0 : mode->repeats ? 1 : FOR_A_MODE;
    }
    for (Role role = UNLOCKED; record->context && role <= HOST; role++)
        count += has_process(record, KIND_CONTEXT, role, NULL) ? 0 : FOR_A_CONTEXT;
    return count;
}

// The mean time of the untimed processes so far, or else the time of the last trial. NAN if there is neither.
static double usual_untimed_seconds(const Record *record) {
    double seconds = 0, count = 0;
    EACH (process, record->untimed)
        if (process->kind != KIND_PROBE && !process->cached) {
            seconds += process->seconds;
            count++;
        }
    return count > 0 ? seconds / count : record->trials.count ? LAST(record->trials).seconds : NAN;
}

void show_step(const Record *record, const char *format, ...) {
    Arena a = {0};
    va_list args;
    va_start(args, format);
    double usual = usual_untimed_seconds(record), untimed = untimed_left(record);
    progress_show(vformat(&a, format, args),
                  trials_left(record, usual) + (untimed > 0 ? untimed * usual : 0));
    va_end(args);
    arena_free(&a);
}
