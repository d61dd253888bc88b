#include "history/scatter.h"

#include "judge/stats.h"

#include <math.h>

enum { RECENT_STEPS = 30, STEPS_TO_STAND_ALONE = 9 };
// To limit the effect of outliers, a step is capped at this many times the median step. For normally
// distributed noise, that is three standard deviations.
static const double largest_step = 4.5;
// A figure's standard deviation is capped at this many times that of its peers. Anything larger is taken to
// be an intermittent fault, not noise.
static const double most_over_peers = 4;

void scatter_add(Arena *a, Scatter *scatter, double score, bool outside) {
    bool crosses = outside != scatter->outside;
    double step = score - scatter->last;
    // No machine halves or doubles its speed by chance.
    if (scatter->begun && fabs(step) < M_LN2) {
        Numbers *list = crosses && outside ? &scatter->held : &scatter->steps;
        PUSH(a, *list, step);
        if (crosses && !outside && scatter->held.count)
            PUSH(a, scatter->steps, scatter->held.at[0]);
    }
    if (!outside)
        scatter->held.count = 0;
    scatter->begun = true;
    scatter->last = score;
    scatter->outside = outside;
}

void scatter_settle(Scatter *scatter) {
    scatter->held.count = 0;
    scatter->outside = false;
}

// Adds the sizes of the recent steps to `sizes`. Their mean is subtracted, so that a slow decline does not
// count as noise.
static void add_recent_steps(Arena *a, const Scatter *scatter, Numbers *sizes) {
    Numbers recent = scatter->steps;
    if (recent.count > RECENT_STEPS)
        recent = (Numbers){.at = recent.at + recent.count - RECENT_STEPS, .count = RECENT_STEPS};
    double trend = recent.count ? mean(recent) : 0;
    EACH (step, recent)
        PUSH(a, *sizes, fabs(*step - trend));
}

// Estimates the standard deviation of a night's score from the sizes of the steps between nights. Returns NAN
// if there are no steps.
static double deviation_of(Arena *a, Numbers sizes) {
    if (!sizes.count)
        return NAN;
    double most = largest_step * median(a, sizes), squares = 0;
    EACH (size, sizes)
        squares += pow(fmin(*size, most), 2);
    // A difference of two nights has twice the variance of one.
    return sqrt(squares / (double)sizes.count / 2);
}

// Chooses the standard deviation for one figure. `shared` is pooled over the figure's peers, so it rests on
// more data, and is the default. If the figure's own standard deviation is clearly larger, that is used
// instead. Once the figure has enough steps, the value is also limited to twice its own.
static double deviation_among(Arena *a, const Scatter *scatter, double shared) {
    Numbers sizes = {0};
    add_recent_steps(a, scatter, &sizes);
    double own = deviation_of(a, sizes);
    if (own > shared * (1 + 1.5 / sqrt((double)sizes.count)))
        return fmin(own, most_over_peers * shared);
    return sizes.count >= STEPS_TO_STAND_ALONE ? fmin(shared, 2 * own) : shared;
}

double scatter_limit(const Scatter *scatter, Scatters peers) {
    Arena a = {0};
    Numbers sizes = {0};
    EACH (peer, peers)
        add_recent_steps(&a, *peer, &sizes);
    double deviation = deviation_among(&a, scatter, deviation_of(&a, sizes));
    // The threshold is this many standard deviations. It is wider when there are few steps, since the
    // standard deviation is then a poor estimate, and on a noisy machine, whose distribution has heavier
    // tails.
    double deviations = 2.25 + 6 / (double)sizes.count + fmin(11 * deviation, 0.7);
    arena_free(&a);
    return fmax(0, deviations * deviation);
}
