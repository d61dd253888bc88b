// The nights that pruning must keep, so that replaying what is left gives the same baseline and the same
// alarms. These functions mark them in their comparisons. Lists belong to the arena.
#pragma once

#include "compare/comparison.h"

typedef LIST(Comparison *) Nights;

// Of one figure. Start with zeroes.
typedef struct {
    Comparison *dip; // the last night, if the figure dipped then
    Nights better;   // the last nights, if the figure improved on each
} Witnesses;

// Takes in a night on which the figure had that outcome. `alarm_begins` says that it had not been regressed.
void witnesses_add(Arena *a, Witnesses *witnesses, Comparison *night, Outcome outcome, bool alarm_begins);
// Keeps the improved nights, which have raised the baseline or may still do so.
void witnesses_keep_gain(Witnesses *witnesses);
// Lets go of the nights of a baseline that has been replaced.
void witnesses_release(Nights baseline);
