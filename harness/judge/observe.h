// One process, with what it printed understood. It belongs to the arena and borrows from the record.
#pragma once

#include "engine/logs.h"
#include "engine/output.h"
#include "judge/conditions.h"

typedef struct {
    const Process *process;
    const Arm *arm;
    ProcessName who;
    const Finding *failure; // why it gave no usable result, or NULL
    Output output;
    Capabilities capabilities;
    ShimLog shim;
    Readings readings;
    Conditions conditions;
} Observed;
typedef LIST(Observed) Observations;

Observed observe(Arena *a, const Record *record, const Process *process);
// Of one of the three arms that the certificate is about, and not discarded.
bool is_kept_trial(const Observed *trial);
// Of those arms and without a failure, even if discarded: a busy machine does not excuse a wrong device.
bool is_successful_trial(const Observed *trial);
// What dyld said as it refused the shim, or NULL.
const Finding *dyld_refusal(Arena *a, const Observed *seen);
// Whether the process is one that the plan is about: a trial, or in a plan that times nothing, a scoring.
bool is_the_work(const Plan *plan, const Observed *seen);
