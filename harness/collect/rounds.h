// The timed trials, round by round.
#pragma once

#include "bundle/record.h"
#include "collect/collector.h"
#include "judge/judgement.h"

// `step` counts the trials of the round from 0.
void show_progress(const Record *record, int round, size_t step);

bool collect_rounds(Collector *c, Error *err);
// Whether the judgement already shows that the shim does not work, so that going on is pointless.
bool shim_is_broken(const Judgement *j);
