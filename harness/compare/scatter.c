#include "compare/scatter.h"

#include "judge/stats.h"

#include <math.h>

enum { RECENT_STEPS = 30, STEPS_TO_STAND_ALONE = 9 };
// A step counts as at most this many median steps, which for normal scatter is three deviations.
static const double largest_step = 4.5;

void scatter_add(Arena *a, Scatter *scatter, double score, bool outside, bool explained) {
    bool crosses = outside != scatter->outside;
    if (scatter->begun && !(crosses && explained)) {
        Numbers *list = crosses && outside ? &scatter->held : &scatter->steps;
        PUSH(a, *list, score - scatter->last);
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

void scatter_pool(Arena *a, const Scatter *scatter, Numbers *pool) {
    Numbers recent = scatter->steps;
    if (recent.count > RECENT_STEPS)
        recent = (Numbers){.at = recent.at + recent.count - RECENT_STEPS, .count = RECENT_STEPS};
    double trend = recent.count ? mean(recent) : 0;
    EACH (step, recent)
        PUSH(a, *pool, fabs(*step - trend));
}

double scatter_deviation(Arena *a, Numbers pool) {
    if (!pool.count)
        return NAN;
    double most = largest_step * median(a, pool), squares = 0;
    EACH (step, pool)
        squares += pow(fmin(*step, most), 2);
    // A step holds the luck of two nights.
    return sqrt(squares / (double)pool.count / 2);
}

double scatter_of_figure(Arena *a, const Scatter *scatter, double pooled) {
    Numbers steps = {0};
    scatter_pool(a, scatter, &steps);
    double own = scatter_deviation(a, steps);
    if (own > pooled * (1 + 1.5 / sqrt((double)steps.count)))
        return own;
    return steps.count >= STEPS_TO_STAND_ALONE ? fmin(pooled, 2 * own) : pooled;
}
