// The placeholders that a dry run uses instead of real machines and files. It learns what it can from this
// machine, and writes the rest as $CACHE, $SCRATCH and the like. A file that is missing is not an error,
// since it may be there by the time of the run.
#pragma once

#include "prepare/supply.h"

// After this call, nothing is run on any of the run's machines. It opens machines->here to stand in for them.
bool machines_pretend(Machines *machines, const Plan *plan, Error *err);

extern const Supply placeholder_supply;
