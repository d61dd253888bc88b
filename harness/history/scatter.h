// How much a figure varies from night to night. This is statistics alone, and knows nothing of arms or
// verdicts. A score is the log of a speed. Lists belong to the arena.
#pragma once

#include "base/arena.h"

// The steps (differences) between the scores of consecutive nights. Start with zeroes.
typedef struct {
    bool begun;
    double last;
    Numbers steps;
    // The step into a streak of unusually low or high nights, held back until the streak ends.
    Numbers held;
    bool outside; // the last night was part of such a streak
} Scatter;
typedef LIST(const Scatter *) Scatters;

// Adds a night's score. `outside` says that the score was above or below the threshold for a change. A
// lasting change is not noise, so the step into such a streak is counted only if the figure later comes back.
void scatter_add(Arena *a, Scatter *scatter, double score, bool outside);
// Treats the present streak of low or high nights as the new normal level. The step into it is never counted.
void scatter_settle(Scatter *scatter);
// Returns how far one night's score may stray by chance, or 0 if there are no steps yet. `peers` holds the
// scatter of each figure that should be about as noisy as this one, and must include `scatter` itself.
double scatter_limit(const Scatter *scatter, Scatters peers);
