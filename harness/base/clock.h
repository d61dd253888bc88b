// Time, and the signals that ask us to stop.
#pragma once

#include "base/error.h"

// Seconds on a clock that stops while the machine sleeps.
double clock_awake(void);
// Seconds that the machine has slept since some fixed point.
double clock_asleep(void);
// Seconds since 1970.
double clock_wall(void);
// Such as 2026-08-09T18:13:03Z.
const char *utc_time(Arena *a, double wall);

// From here on SIGINT, SIGTERM and SIGHUP are noted instead of fatal.
void catch_stop_signals(void);
// Fails with 128 + N once signal N has been noted.
bool keep_going(Error *err);
bool pause_for(double seconds, Error *err);
