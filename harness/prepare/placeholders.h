// All that a dry run has in place of machines and files. It asks this machine whatever that can tell, and
// writes the rest as $CACHE, $SCRATCH and the like. What is missing here may be there by the time of the run.
#pragma once

#include "prepare/supply.h"

// From now on nothing is run on any of the machines. Opens `here` in their place.
bool machines_pretend(Machines *machines, const Plan *plan, Error *err);

extern const Supply placeholder_supply;
