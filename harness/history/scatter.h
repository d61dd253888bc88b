// How much a figure varies from night to night. This is statistics alone, and knows nothing of arms or
// verdicts. A score is the log of a speed. Lists belong to the arena.
#pragma once

#include "base/arena.h"

// The steps between the scores of consecutive nights. Start with zeroes.
typedef struct {
    bool begun;
    double last;
    Numbers steps;
    Numbers held; // the step into a run of low or high nights, until the run ends
    bool outside; // in such a run
} Scatter;
typedef LIST(const Scatter *) Scatters;

// `outside` says that the night fell or rose past the limit. A change that lasts is no scatter, so the step
// into it counts only once the figure has come back.
void scatter_add(Arena *a, Scatter *scatter, double score, bool outside);
// Takes the present run of low or high nights for the new level.
void scatter_settle(Scatter *scatter);
// How far one night of that figure may stray by chance, or 0 while nothing is known. `peers` are the figures
// that are expected to scatter like it, itself included.
double scatter_limit(const Scatter *scatter, Scatters peers);
