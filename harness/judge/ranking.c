#include "judge/ranking.h"

#include "plan/setting.h"

#include <math.h>
#include <stdlib.h>

static Estimate gain_of(const WorkloadFigures *workload, const Arm *arm, size_t comparisons) {
    EACH (figure, workload->arms)
        if (figure->arm == arm)
            return estimate_among(figure->over_unlocked.value, figure->gains_on_unlocked, comparisons);
    return no_estimate;
}

// A setting that crashes now and then is no gain, however fast its other trials were.
static bool ever_failed(const Judgement *j, const Arm *arm) {
    EACH (trial, j->trials)
        if (trial->arm == arm && is_telling_failure(trial))
            return true;
    return false;
}

// Such a setting could not be certified.
static bool left_the_gpu(const Judgement *j, const Arm *arm) {
    EACH (extra, j->extra_arms)
        if (equal(extra->arm, arm->name) && extra->kind > DEVICE_GPU && !j->plan->rehearsal)
            return true;
    return false;
}

static RankedSetting rank_one(const Judgement *j, const Arm *arm, size_t comparisons) {
    RankedSetting s = {.arm = arm, .gains = NEW(j->arena, Estimate, j->workloads.count)};
    Numbers logs = {0};
    bool has_gain = false, has_loss = false;
    EACH (workload, j->workloads) {
        Estimate gain = s.gains[workload - j->workloads.at] = gain_of(workload, arm, comparisons);
        PUSH(j->arena, logs, log(gain.value));
        has_gain |= gain.low > 1;
        has_loss |= gain.high < 1;
    }
    s.overall = exp(mean(logs));
    if (isnan(s.overall) || ever_failed(j, arm))
        s.outcome = SETTING_FAILED;
    else if (left_the_gpu(j, arm))
        s.outcome = SETTING_OFF_GPU;
    else if (has_gain)
        s.outcome = has_loss || s.overall <= 1 ? SETTING_MIXED : SETTING_FASTER;
    else
        s.outcome = has_loss ? SETTING_SLOWER : SETTING_UNCLEAR;
    return s;
}

static int best_first(const void *left, const void *right) {
    const RankedSetting *l = left, *r = right;
    if (l->outcome != r->outcome)
        return l->outcome < r->outcome ? -1 : 1;
    if (l->overall > r->overall || l->overall < r->overall)
        return l->overall > r->overall ? -1 : 1;
    return (l->arm > r->arm) - (l->arm < r->arm);
}

Ranking rank_settings(const Judgement *j) {
    Ranking ranking = {0};
    size_t settings = 0;
    EACH (arm, j->plan->arms)
        settings += is_setting(j->plan, arm);
    EACH (arm, j->plan->arms)
        if (is_setting(j->plan, arm) && plan_role(j->plan, UNLOCKED))
            PUSH(j->arena, ranking, rank_one(j, arm, settings * j->workloads.count));
    if (ranking.count)
        qsort(ranking.at, ranking.count, sizeof *ranking.at, best_first);
    return ranking;
}

const RankedSetting *winner_of(const Judgement *j, Ranking ranking) {
    return ranking.count && ranking.at->outcome == SETTING_FASTER && j->verdict != REJECTED ? ranking.at
                                                                                            : NULL;
}
