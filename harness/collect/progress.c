#include "collect/progress.h"

#include "plan/order.h"

#include <math.h>

const Arm *arm_at(const Plan *plan, int round, size_t step) {
    return &plan->arms.at[balanced_arm(plan->arms.count, round - 1, step / (size_t)plan->groups)];
}

// By the published speeds, with one more sample for the warm-up. NAN if there are none.
static double published_seconds(const Plan *plan, const Arm *arm, int group) {
    double seconds = 0;
    EACH (workload, plan->workloads)
        EACH (row, plan->published.rows)
            if (workload->group == group && equal(row->workload, workload->name))
                seconds += (arm->samples + 1) * (workload->prompt + workload->generate) /
                           row->medians[arm->role == STOCK ? STOCK : UNLOCKED];
    return seconds > 0 ? seconds : NAN;
}

// As long as it last took here. An arm that has not run yet is scaled from the last trial that has,
// by the published speeds if there are any.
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

void show_progress(const Record *record, int round, size_t step) {
    const Plan *plan = &record->plan;
    size_t groups = (size_t)plan->groups;
    double left = 0;
    for (size_t i = 0; i < plan->arms.count * groups; i++)
        left += expected_seconds(record, arm_at(plan, round, i), (int)(i % groups)) *
                (plan->rounds - round + (i >= step));
    Arena a = {0};
    inform("round %d/%d  %-9s%s%s", round, plan->rounds, arm_at(plan, round, step)->name,
           groups > 1 ? format(&a, " %zu/%zu", step % groups + 1, groups) : "",
           isnan(left) ? "" : format(&a, "  about %s left", human_duration(&a, left)));
    arena_free(&a);
}
