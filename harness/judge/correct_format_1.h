// `correct` as rules 1 had it: each arm's divergence from a CPU reference, against one limit.
#pragma once

#include "judge/judgement.h"

// Reports all but a pass, and fills in the judgement's scores.
void check_format_1_scores(Judgement *j, CheckResult *c, const Format1Scorer *scorer);
