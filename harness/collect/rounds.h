// The timed rounds.
#pragma once

#include "collect/collector.h"
#include "judge/judgement.h"

// The host may run its rounds separately from the guest's, so that the VM can be stopped meanwhile. It then
// runs half of them before the guest's rounds, and the rest after. Otherwise every arm runs in GUESTS_ROUNDS,
// and the other two parts are empty.
typedef enum { HOSTS_EARLY_ROUNDS, GUESTS_ROUNDS, HOSTS_LATE_ROUNDS } RoundsPart;

bool collect_rounds(Collector *c, RoundsPart part, Error *err);
// Whether the check of the shim or of its capabilities has failed, so that no more rounds are worth running.
bool shim_is_broken(const Judgement *j);
