// Nights from before format 4 were sealed without the key of their series. The reader of a history gives each
// one a key here, so that nothing else needs to know a night's age.
#pragma once

#include "compare/summary.h"

// Gives a measured night that has no key the key of the same work among `nights`, or else a new one. It
// belongs to the arena.
void series_admit(Arena *a, Summaries nights, Summary *night);
