// The part of a plan that depends on its engine. Private to plan/.
#pragma once

#include "plan/plan.h"

// Fills the plan's workloads, jobs, command and files.
void read_workloads(JsonReader *r, Plan *plan);
