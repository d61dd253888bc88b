// How much a machine's figures vary from night to night. No I/O.
//
// The scatter is taken from the steps between consecutive sound nights, low ones too. A lasting fall is
// only one step, and a slow decay is many equal ones, so neither is learnt as scatter.
#pragma once

#include "base/arena.h"

// One figure's nights, as logs. Start with zeroes; the lists belong to the arena that is given.
typedef struct {
    bool begun;
    double last;
    Numbers steps;
    Numbers held; // the step into a run of low or high nights, until the run ends
    bool outside; // in such a run
} Scatter;

// `outside` says that the night fell or rose past the limit, and `explained` that a recorded change may be
// why.
void scatter_add(Arena *a, Scatter *scatter, double score, bool outside, bool explained);
// The present run of low or high nights is the new level, so the step into it was no scatter.
void scatter_settle(Scatter *scatter);
// Adds the recent steps to `pool`, without their trend.
void scatter_pool(Arena *a, const Scatter *scatter, Numbers *pool);
// The standard deviation of one night, from such steps; NAN if there are none.
double scatter_deviation(Arena *a, Numbers pool);
// For one figure: the deviation `pooled` over its kind, unless the figure's own clearly differs.
double scatter_of_figure(Arena *a, const Scatter *scatter, double pooled);
