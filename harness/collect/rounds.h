// The timed rounds.
#pragma once

#include "collect/collector.h"
#include "judge/judgement.h"

// A host that runs apart has half of its rounds before the guest's, and the rest after. Otherwise it shares
// the guest's rounds, and the other two parts are empty.
typedef enum { HOSTS_EARLY_ROUNDS, GUESTS_ROUNDS, HOSTS_LATE_ROUNDS } RoundsPart;

bool collect_rounds(Collector *c, RoundsPart part, Error *err);
// Whether the shim is rejected by its own checks, so that no more rounds are worth running.
bool shim_is_broken(const Judgement *j);
