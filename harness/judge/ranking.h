// Which of the settings that a run tried is faster than the plain unlocked guest. A ranking bears on no
// verdict. It belongs to the judgement's arena.
#pragma once

#include "judge/judgement.h"

typedef enum {
    SETTING_FASTER,
    SETTING_MIXED,
    SETTING_UNCLEAR,
    SETTING_SLOWER,
    SETTING_OFF_GPU,
    SETTING_FAILED
} SettingOutcome;

typedef struct {
    const Arm *arm;
    // The ratio of the setting's speed to the plain unlocked guest's, for each of the judgement's workloads.
    // The confidence intervals are widened for multiple comparisons (Bonferroni's method).
    Estimate *gains;
    double overall; // the geometric mean of `gains`
    SettingOutcome outcome;
} RankedSetting;

// Best first. Empty if the run tried no setting.
typedef LIST(RankedSetting) Ranking;

Ranking rank_settings(const Judgement *j);
// The best setting, if it is clearly faster on some workload and clearly slower on none; or NULL.
const RankedSetting *winner_of(const Judgement *j, Ranking ranking);
