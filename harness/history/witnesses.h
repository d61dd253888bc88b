// Witnesses are the nights that pruning must keep, so that replaying the remaining nights gives the same
// baseline and the same alarms. These functions set flags in those nights' comparisons, which prune.c reads.
// Lists belong to the arena.
#pragma once

#include "compare/comparison.h"

typedef LIST(Comparison *) Nights;

// The possible witnesses of one figure. Start with zeroes.
typedef struct {
    Comparison *dip; // the last night, if the figure dipped then
    Nights better;   // the last nights, if the figure improved on each
} Witnesses;

// Records a night on which the figure had that outcome. `alarm_begins` says that this is the first night of a
// regression.
void witnesses_add(Arena *a, Witnesses *witnesses, Comparison *night, Outcome outcome, bool alarm_begins);
// Marks the present streak of improved nights so that pruning keeps them. They have raised the baseline, or
// may still do so.
void witnesses_keep_gain(Witnesses *witnesses);
// Clears the flags on the nights of a baseline that has been replaced, so that they can be pruned.
void witnesses_release(Nights baseline);
