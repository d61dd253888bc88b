// Consecutive bad nights as one incident: when it began, how large it is, and what is to blame. No I/O.
// Results belong to the arena and borrow from the nights.
#pragma once

#include "compare/comparison.h"

// Where a fault lies, by which arms fell.
typedef enum {
    LAYER_UNSURE,
    LAYER_BUILD_OR_HOST, // host and unlocked alike
    LAYER_HOST,          // the host alone
    LAYER_GUEST,         // both guests
    LAYER_SHIM,          // unlocked alone
    LAYER_GUEST_OR_SHIM, // unlocked, with no clear word from stock
} Layer;

// The first bad night, or a later one on which things became worse in another way.
typedef struct {
    const Summary *night;
    const Summary *before; // the last sound night before the fall began; or NULL
    Outcome outcome;
    const Finding *reason; // unless it regressed
    double size;           // the worst arm's speed as a ratio, if it regressed; else NAN
    Layer layer;
    Differences changed;       // between those two nights
    const Difference *culprit; // the one of those that fits, if there is exactly one
} IncidentStep;

typedef struct Incident {
    LIST(IncidentStep) steps;
    size_t nights;      // bad ones
    Differences since;  // what changed during it, with the same outcome
    const Summary *end; // the night that recovered or was accepted; NULL while it lasts
} Incident;

// Gives each comparison its incident, and what changed since the night before. There are `count` series.
void find_incidents(Arena *a, Summaries nights, Comparison *comparisons, size_t count);
// The step that says most about the cause.
const IncidentStep *incident_main_step(const Incident *incident);
// Whether the step's night says nothing of the work, since the run failed or the machine was disturbed.
bool step_is_mishap(const IncidentStep *step);
// Whether one of the incident's steps names the night, as its bad night or as the sound one before.
bool incident_rests_on(const Incident *incident, const Summary *night);
