// What both versions of `correct` ask of a scoring process.
#pragma once

#include "judge/judgement.h"

// A good score only speaks for an arm if that process ran the way the arm's trials do.
void check_scored_as_timed(const Judgement *j, CheckResult *c, const Observed *score);
// Whether a reference ran to its end with no GPU and no shim.
bool ran_on_cpu(const Observed *reference);
