#include "judge/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const Estimate no_estimate = {NAN, NAN, NAN};

static int ascending(const void *left, const void *right) {
    double l = *(const double *)left, r = *(const double *)right;
    return (l > r) - (l < r);
}

double median(Arena *a, Numbers values) {
    size_t n = values.count;
    if (!n)
        return NAN;
    double *sorted = memcpy(NEW(a, double, n), values.at, n * sizeof(double));
    qsort(sorted, n, sizeof *sorted, ascending);
    return (sorted[(n - 1) / 2] + sorted[n / 2]) / 2;
}

double mean(Numbers values) {
    double sum = 0;
    EACH (value, values)
        sum += *value;
    return values.count ? sum / (double)values.count : NAN;
}

static double variance(Numbers values) {
    double centre = mean(values), squares = 0;
    EACH (value, values)
        squares += (*value - centre) * (*value - centre);
    return values.count > 1 ? squares / (double)(values.count - 1) : NAN;
}

double t_critical(size_t degrees) {
    static const double small[] = {NAN,      12.706205, 4.302653, 3.182446, 2.776445,
                                   2.570582, 2.446912,  2.364624, 2.306004, 2.262157};
    if (degrees < COUNT(small))
        return small[degrees];
    // The Cornish-Fisher series in 1/degrees, which is accurate to five decimals from 10 degrees of freedom
    // on.
    double x = 1 / (double)degrees;
    return 1.959964 + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

static Estimate around(double value, double centre, double half_width) {
    return (Estimate){value, fmin(value, exp(centre - half_width)), fmax(value, exp(centre + half_width))};
}

Estimate estimate_one(double value, Numbers logs) {
    if (logs.count < MIN_PROCESSES)
        return (Estimate){value, NAN, NAN};
    return around(value, mean(logs), t_critical(logs.count - 1) * sqrt(variance(logs) / (double)logs.count));
}

// The chance that Student's t lies within `t` of zero (Abramowitz and Stegun, 26.7.3 and 26.7.4).
static double t_coverage(double t, size_t degrees) {
    double angle = atan(t / sqrt((double)degrees)), term = degrees % 2 ? cos(angle) : 1, sum = 0;
    for (size_t k = degrees % 2 + 2; k <= degrees; k += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(k - 1) / (double)k;
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / acos(0) : sin(angle) * sum;
}

Estimate estimate_among(double value, Numbers logs, size_t count) {
    if (logs.count < MIN_PROCESSES)
        return (Estimate){value, NAN, NAN};
    double low = 0, high = 1024;
    while (high - low > 1e-9) {
        double t = (low + high) / 2;
        if (t_coverage(t, logs.count - 1) < 1 - 0.05 / (double)count)
            low = t;
        else
            high = t;
    }
    return around(value, mean(logs), high * sqrt(variance(logs) / (double)logs.count));
}

Estimate estimate_welch(double value, Numbers over, Numbers under) {
    if (over.count < MIN_PROCESSES || under.count < MIN_PROCESSES)
        return (Estimate){value, NAN, NAN};
    double n = (double)over.count, m = (double)under.count, p = variance(over) / n, q = variance(under) / m;
    double degrees = p + q > 1e-24 ? (p + q) * (p + q) / (p * p / (n - 1) + q * q / (m - 1)) : 1;
    return around(value, mean(over) - mean(under), t_critical((size_t)(degrees + 1e-9)) * sqrt(p + q));
}

double significant_drift(Numbers logs) {
    if (logs.count < 4)
        return NAN;
    double n = (double)logs.count, centre = mean(logs), spread = n * (n * n - 1) / 12, product = 0;
    for (size_t i = 0; i < logs.count; i++)
        product += ((double)i - (n - 1) / 2) * (logs.at[i] - centre);
    double slope = product / spread, residual = fmax(0, (n - 1) * variance(logs) - slope * product) / (n - 2);
    return fabs(slope) > t_critical(logs.count - 2) * sqrt(residual / spread) ? slope * (n - 1) : NAN;
}
