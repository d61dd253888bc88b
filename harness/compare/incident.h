// Groups consecutive bad nights into an incident, and works out when it began, how large it is, and what is
// to blame. No I/O. Returned values belong to the arena and borrow from the nights.
#pragma once

#include "compare/comparison.h"

// The part of the system that is at fault, judged by which arms became slower.
typedef enum {
    LAYER_UNSURE,
    LAYER_BUILD_OR_HOST, // host and unlocked both fell
    LAYER_HOST,          // only the host fell
    LAYER_GUEST,         // stock and unlocked fell, and the host did not
    LAYER_SHIM,          // only unlocked fell
    LAYER_GUEST_OR_SHIM, // unlocked fell and the host did not; stock is unclear or was not measured
} Layer;

// A step of an incident is its first bad night, or a later night on which speed fell further or something
// else went wrong.
typedef struct {
    const Summary *night;
    const Summary *before; // the last night with reliable figures before this step; or NULL
    Outcome outcome;
    const Finding *reason; // NULL if the outcome is REGRESSED
    double size;           // the worst arm's new speed over its old, if it regressed; else NAN
    Layer layer;
    Differences changed;       // what changed between `before` and `night`
    const Difference *culprit; // the change that could explain the step, if exactly one could
} IncidentStep;

typedef struct Incident {
    LIST(IncidentStep) steps;
    size_t nights;      // how many bad nights it has had
    Differences since;  // later changes of environment that made no difference to the outcome
    const Summary *end; // the night that recovered or was accepted; NULL while it lasts
} Incident;

// Fills in each comparison's `incident`, `recovered` and `changed`. `comparisons` has one entry for each
// night. `count` is the number of series, not of nights.
void find_incidents(Arena *a, Summaries nights, Comparison *comparisons, size_t count);
// Returns the step that says most about the cause: the first whose run finished, or else the last step.
const IncidentStep *incident_main_step(const Incident *incident);
// Whether the step's run failed to finish, in which case its night says nothing about the measured work.
bool step_is_mishap(const IncidentStep *step);
// Whether the night is the `night` or the `before` of one of the incident's steps.
bool incident_rests_on(const Incident *incident, const Summary *night);
