// Nights from before format 4 were sealed without the key of their series. They are given one here when the
// history is loaded, so that no other code needs to know their format.
#pragma once

#include "compare/summary.h"

// If a measured night has no series key, gives it the key of a night in `nights` that did the same work, or
// else a new key. The key belongs to the arena.
void series_admit(Arena *a, Summaries nights, Summary *night);
