// Consecutive bad nights as one incident: when it began, how large it is, and what is to blame. No I/O.
// Results belong to the arena and borrow from the nights.
#pragma once

#include "compare/comparison.h"

// Where a fault lies, by which arms fell.
typedef enum {
    LAYER_UNSURE,
    LAYER_BUILD_OR_HOST, // host and unlocked both fell
    LAYER_HOST,          // only the host fell
    LAYER_GUEST,         // stock and unlocked fell, and the host did not
    LAYER_SHIM,          // only unlocked fell
    LAYER_GUEST_OR_SHIM, // unlocked fell and the host did not; stock is unclear or was not measured
} Layer;

// The first bad night, or a later one on which things became worse in another way.
typedef struct {
    const Summary *night;
    const Summary *before; // the last sound night before the fall began; or NULL
    Outcome outcome;
    const Finding *reason; // NULL if the outcome is REGRESSED
    double size;           // the worst arm's speed as a ratio, if it regressed; else NAN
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

// Sets each comparison's incident, and what changed since the night before. There is one comparison for each
// night, and `count` is the number of series.
void find_incidents(Arena *a, Summaries nights, Comparison *comparisons, size_t count);
// The step that says most about the cause: the first that is not a mishap, or else the last.
const IncidentStep *incident_main_step(const Incident *incident);
// Whether the step's run failed to finish, in which case its night says nothing about the measured work.
bool step_is_mishap(const IncidentStep *step);
// Whether one of the incident's steps names the night, as its bad night or as the sound one before.
bool incident_rests_on(const Incident *incident, const Summary *night);
