// The little statistics that the method needs. Every interval is 95%, and counts processes.
#pragma once

#include "base/arena.h"

// `low` and `high` are NAN when there is no interval, and all three when there is no estimate.
typedef struct {
    double value, low, high;
} Estimate;

extern const Estimate no_estimate;

enum { MIN_PROCESSES = 3 };

double median(Arena *a, Numbers values);
double mean(Numbers values);
// Student's t at 97.5%.
double t_critical(size_t degrees);

// These take the logs of process medians and `value`, a median or a ratio of medians, which the
// interval is widened to hold. Paired differences go to the first.
Estimate estimate_one(double value, Numbers logs);
Estimate estimate_welch(double value, Numbers over, Numbers under);
// The fitted change over all of `logs`, as a log; NAN unless it stands out from the scatter.
double significant_drift(Numbers logs);
