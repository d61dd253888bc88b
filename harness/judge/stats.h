// The few statistics that the method needs. Every interval is a 95% confidence interval, and treats each
// process, not each sample, as one observation.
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
// Returns the 97.5th percentile of Student's t, which is the critical value for a two-sided 95% interval.
double t_critical(size_t degrees);

// These put an interval around `value`, which is a median or a ratio of medians. The lists hold the
// logarithms of process medians, and the interval is widened if it would not contain `value`. estimate_one
// takes one arm's list, or paired differences; estimate_welch takes two unpaired lists.
Estimate estimate_one(double value, Numbers logs);
Estimate estimate_welch(double value, Numbers over, Numbers under);
// Like estimate_one, for one of `count` comparisons that are made at once. The interval is widened
// (Bonferroni's method), so that all `count` of them hold together 95% of the time.
Estimate estimate_among(double value, Numbers logs, size_t count);
// Fits a line to `logs`, and returns its change from the first to the last, as a logarithm. Returns NAN
// unless the slope is statistically significant.
double significant_drift(Numbers logs);
