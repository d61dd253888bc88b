// The timed rounds.
#pragma once

#include "collect/collector.h"
#include "judge/judgement.h"

// When the host runs apart from the guest, so that the VM can be stopped, it has half of its rounds before
// the guest's and the rest after. Otherwise it takes part in GUESTS_ROUNDS, and the other two parts are
// empty.
typedef enum { HOSTS_EARLY_ROUNDS, GUESTS_ROUNDS, HOSTS_LATE_ROUNDS } RoundsPart;

bool collect_rounds(Collector *c, RoundsPart part, Error *err);
// Whether the check of the shim or of its capabilities has failed, so that no more rounds are worth running.
bool shim_is_broken(const Judgement *j);
