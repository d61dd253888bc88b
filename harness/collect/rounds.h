// The timed trials, round by round.
#pragma once

#include "collect/collector.h"
#include "judge/judgement.h"

bool collect_rounds(Collector *c, Error *err);
// Whether the judgement already shows that the shim does not work, so that going on is pointless.
bool shim_is_broken(const Judgement *j);
