// The line that says which trial is next, and how long the run has left.
#pragma once

#include "bundle/record.h"

// `step` counts the trials of the round from 0.
void show_progress(const Record *record, int round, size_t step);
// The arm of that step.
const Arm *arm_at(const Plan *plan, int round, size_t step);
