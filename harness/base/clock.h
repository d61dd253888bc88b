// Clocks, and the formatting of a time.
#pragma once

#include "base/text.h"

// Seconds since the machine started, on a clock that stops while the machine sleeps.
double clock_awake(void);
// Seconds that the machine has slept since it started.
double clock_asleep(void);
// Seconds since 1970.
double clock_wall(void);
// Formats a clock_wall time as, for example, 2026-08-09T18:13:03Z. The text belongs to the arena.
const char *utc_time(Arena *a, double wall);
