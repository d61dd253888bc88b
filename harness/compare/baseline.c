// Nights against the nights before them. A history is only its bundles, so the baseline is rebuilt
// by replaying them in order. docs/internals/method.md gives the rule and its error rates.
//
// A figure's baseline is its first ten sound nights since the accepted one. It does not slide, or it
// would follow a slow decay down; a night that fell never joins it; and three improved nights in a
// row replace it, so that a gain is defended too.
//
// A night with rough speeds is compared with a clean baseline, and teaches it nothing. Until a figure has had
// a clean night, its rough nights are its baseline.
#include "compare/baseline.h"

#include "base/arena.h"
#include "compare/fleet.h"
#include "compare/result_track.h"
#include "judge/stats.h"

#include <math.h>

// How much one figure varies from night to night, as the steps between the logs of consecutive
// sound nights. Low nights count too. A lasting fall is only one step, and a slow decay is
// many equal steps, so neither is learnt as scatter. Start with zeroes.
typedef struct {
    bool begun;
    double last;
    Numbers steps;
    Numbers held; // the step into a run of low or high nights, until the run ends
    bool outside; // in such a run
} Scatter;

enum { RECENT_STEPS = 30, STEPS_TO_STAND_ALONE = 9 };
// A step counts as at most this many median steps, which for normal scatter is three deviations.
static const double largest_step = 4.5;

// `outside`: the night fell or rose past the limit. `explained`: a recorded change may be the cause.
static void scatter_add(Arena *a, Scatter *scatter, double score, bool outside, bool explained) {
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

// The present run of low or high nights is the new level, so the step into it was no scatter.
static void scatter_settle(Scatter *scatter) {
    scatter->held.count = 0;
    scatter->outside = false;
}

// Adds the recent steps to `pool`, without their trend.
static void scatter_pool(Arena *a, const Scatter *scatter, Numbers *pool) {
    Numbers recent = scatter->steps;
    if (recent.count > RECENT_STEPS)
        recent = (Numbers){.at = recent.at + recent.count - RECENT_STEPS, .count = RECENT_STEPS};
    double trend = recent.count ? mean(recent) : 0;
    EACH (step, recent)
        PUSH(a, *pool, fabs(*step - trend));
}

// The standard deviation of one night, from such steps; NAN if there are none.
static double scatter_deviation(Arena *a, Numbers pool) {
    if (!pool.count)
        return NAN;
    double most = largest_step * median(a, pool), squares = 0;
    EACH (step, pool)
        squares += pow(fmin(*step, most), 2);
    // A step holds the luck of two nights.
    return sqrt(squares / (double)pool.count / 2);
}

// For one figure: the deviation `pooled` over its kind, unless the figure's own clearly differs.
static double scatter_of_figure(Arena *a, const Scatter *scatter, double pooled) {
    Numbers steps = {0};
    scatter_pool(a, scatter, &steps);
    double own = scatter_deviation(a, steps);
    if (own > pooled * (1 + 1.5 / sqrt((double)steps.count)))
        return own;
    return steps.count >= STEPS_TO_STAND_ALONE ? fmin(pooled, 2 * own) : pooled;
}

enum { BASELINE_NIGHTS = 10, NIGHTS_TO_RAISE = 3 };
// Under ten nights say little about the scatter, so the limit is at least three times a typical night's 2%.
static const double young_limit = 0.06;
// Pruning can make a baseline slide, so a fall this far below the accepted night always counts.
static const double anchor_margin = 0.10;
// No machine has a bad night as large as this by itself.
static const double largest_dip = 0.25;
// Measured speeds are rounded, so one that has halved may come out a hair above a half.
static const double halved = 0.5005;

typedef struct {
    const Figure *first;
    Numbers baseline, better; // each night's score
    Comparison *better_nights[NIGHTS_TO_RAISE];
    bool is_rough; // so are all the nights that it has learnt from
    double anchor;
    double fall;     // on the night that raised the alarm, as a log; 0 while there is no alarm
    Comparison *dip; // the night that it was last measured, if it dipped then
    Scatter scatter;
} Track;
typedef LIST(Track) Tracks;

typedef struct {
    const Summary *anchor, *last_good;
    const Summary *last; // sound night, which may have fallen
    Proofs proven;       // what tonight must show again
    Proofs accepted;     // with the faults that the user knows of
    ResultTrack result;
    Tracks tracks;
    Tracks earlier; // from before the accepted night, for their scatter
    LIST(Comparison *) members;
    int rough_nights; // in a row, against a clean baseline
} Series;

static bool raises_alarm(const Figure *figure) {
    return figure->role == UNLOCKED || figure->role == HOST;
}

// The median process, or the better of two, so that one slow process decides nothing.
static double night_score(Arena *a, const Figure *figure) {
    if (figure->scores.count == 2)
        return fmax(figure->scores.at[0], figure->scores.at[1]);
    return figure->scores.count ? median(a, figure->scores) : log(figure->median.value);
}

static Track *track_of(Tracks tracks, const Figure *figure) {
    EACH (track, tracks)
        if (equal(track->first->workload, figure->workload) && equal(track->first->arm, figure->arm) &&
            equal(track->first->unit, figure->unit) &&
            track->first->lower_is_better == figure->lower_is_better)
            return track;
    return NULL;
}

// How far one night of the figure may stray by chance, as a log; 0 while nothing is known.
static double chance_limit(const Series *series, const Track *track) {
    Arena a = {0};
    Numbers pool = {0};
    // Pooled over the figures of one kind: stock is far noisier, and would dull the alarm.
    EACH (other, series->tracks)
        if (raises_alarm(other->first) == raises_alarm(track->first))
            scatter_pool(&a, &other->scatter, &pool);
    double deviation = scatter_of_figure(&a, &track->scatter, scatter_deviation(&a, pool));
    // Fewer steps know the scatter less well. A noisy machine's tails are heavier too.
    double deviations = 2.25 + 6 / (double)pool.count + fmin(11 * deviation, 0.7);
    arena_free(&a);
    return fmax(0, deviations * deviation);
}

static Change judge_figure(Arena *a, const Series *series, const Track *track, const Figure *figure,
                           double margin) {
    double n = (double)track->baseline.count, centre = mean(track->baseline), score = night_score(a, figure);
    double chance = chance_limit(series, track), least = -log1p(-margin), shift = score - centre;
    double limit = fmax(fmax(chance, n < (int)BASELINE_NIGHTS ? young_limit : 0) * sqrt(1 + 1 / n), least);
    // Once raised, the alarm holds until the figure has come at least half way back.
    double allowed = track->fall > 0 ? fmax(least, fmin(limit, fmax(track->fall, limit) / 2)) : limit;
    // One night against one other has the luck of both.
    double under_anchor = fmax(-log1p(-fmax(anchor_margin, margin)), 1.25 * M_SQRT2 * chance);
    double alarm = fmax(centre - allowed, track->anchor - under_anchor),
           sign = figure->lower_is_better ? -1 : 1;
    Outcome outcome = shift > limit ? IMPROVED : UNCHANGED;
    return (Change){
        .workload = figure->workload,
        .arm = figure->arm,
        .unit = figure->unit,
        .before = exp(sign * centre),
        .now = exp(sign * score),
        .ratio = {.value = exp(shift), .low = exp(shift - limit), .high = exp(shift + limit)},
        .alarm = exp(sign * alarm),
        .outcome = score < alarm ? REGRESSED : outcome,
        .role = figure->role,
        .decides = raises_alarm(figure),
    };
}

// Also true when the host was not measured, since nothing then shows that the host held.
static bool host_fell_too(const Comparison *c, const Change *fallen) {
    EACH (change, c->changes)
        if (change->role == HOST && equal(change->workload, fallen->workload))
            return log(change->ratio.value) <= log(fallen->ratio.value) / 2;
    return true;
}

static bool has_changed(Arena *a, const Series *series, const Summary *night) {
    return series->last && environment_changes(a, series->last->environment, night->environment).count;
}

// Whether the night is too rough for that figure's baseline to learn from.
static bool is_beneath(const Summary *night, const Track *track) {
    return night->speeds == SPEEDS_ROUGH && !track->is_rough;
}

// The figure that fell furthest, or NULL.
static const Change *largest_fall(const Comparison *c) {
    const Change *largest = NULL;
    EACH (change, c->changes)
        if (change->decides && change->outcome == REGRESSED &&
            (!largest || change->ratio.value < largest->ratio.value))
            largest = change;
    return largest;
}

// A busy machine can explain a fall, unless the speed has halved.
static void allow_for_roughness(Arena *a, Series *series, const Summary *night, Comparison *c) {
    const Change *fall = largest_fall(c);
    bool has_turned = false;
    EACH (track, series->tracks)
        has_turned |= is_beneath(night, track);
    series->rough_nights = has_turned ? series->rough_nights + 1 : 0;
    if (has_turned) {
        c->turned_rough =
            FINDING(a, TURNED_ROUGH, .numbers = {series->rough_nights}, .cause = night->why_rough);
        PUSH(a, c->notes, c->turned_rough);
    }
    if (night->speeds == SPEEDS_ROUGH && fall && fall->ratio.value > halved) {
        c->outcome = INCONCLUSIVE;
        c->reason = FINDING(a, FELL_ON_ROUGH_NIGHT, .texts = {fall->arm, fall->workload},
                            .numbers = {100 * (1 - fall->ratio.value)}, .cause = night->why_rough);
    }
}

// Whether tonight's falls may be only the machine's bad night.
static bool is_dip(Arena *a, const Series *series, const Summary *night, const Comparison *c) {
    if (has_changed(a, series, night))
        return false;
    EACH (track, series->tracks)
        if (raises_alarm(track->first) && (track->dip || track->fall > 0 || is_beneath(night, track)))
            return false;
    EACH (change, c->changes)
        if (change->decides && change->outcome == REGRESSED &&
            (change->ratio.value <= 1 - largest_dip || !host_fell_too(c, change)))
            return false;
    return true;
}

static void judge_night(Arena *a, Series *series, const Summary *night, double margin, Comparison *c) {
    bool any = false;
    EACH (figure, night->figures) {
        const Track *track = track_of(series->tracks, figure);
        if (!track)
            continue;
        Change change = judge_figure(a, series, track, figure, margin);
        PUSH(a, c->changes, change);
        c->nights = track->baseline.count > c->nights ? track->baseline.count : c->nights;
        any |= change.decides;
        if (change.decides)
            c->smallest_fall = fmax(c->smallest_fall, 1 - change.ratio.low / change.ratio.value);
    }
    if (series->last_good)
        c->against = c->nights ? series->anchor->name : series->last_good->name;
    if (night->is_untimed && series->last) {
        c->reason = FINDING(a, NO_KERNEL_LOST);
    } else if (!any) {
        c->outcome = NO_BASELINE;
        c->reason = FINDING(a, night->accepted ? NIGHT_ACCEPTED : FIRST_NIGHT);
    }
    if (has_outcome(c, REGRESSED) && is_dip(a, series, night, c))
        EACH (change, c->changes)
            change->outcome = change->outcome == REGRESSED ? DIPPED : change->outcome;
    conclude(a, c, night);
    if (c->outcome == DIPPED)
        PUSH(a, c->notes, FINDING(a, ONE_NIGHT_DIP));
    if (any)
        PUSH(a, c->notes, FINDING(a, SMALLEST_FALL, .numbers = {100 * c->smallest_fall}));
}

static void mark_gain(const Track *track) {
    for (size_t i = 0; i < track->better.count; i++)
        track->better_nights[i]->raised_baseline |= raises_alarm(track->first);
}

// True if the night became part of the figure's baseline.
static bool absorb(Arena *a, Track *track, double score, Outcome outcome, Comparison *night) {
    if (outcome != REGRESSED)
        track->fall = 0;
    else if (track->fall == 0) {
        track->fall = fmax(mean(track->baseline) - score, 1e-9);
        night->raised_alarm |= raises_alarm(track->first);
    }
    track->dip = outcome == DIPPED ? night : NULL;
    if (outcome != IMPROVED) {
        track->better = (Numbers){0};
        if (outcome != UNCHANGED || track->baseline.count == BASELINE_NIGHTS)
            return false;
        PUSH(a, track->baseline, score);
        return true;
    }
    track->better_nights[track->better.count] = night;
    PUSH(a, track->better, score);
    if (track->better.count == NIGHTS_TO_RAISE) {
        mark_gain(track);
        track->baseline = track->better;
        track->anchor = mean(track->better);
        track->better = (Numbers){0};
        scatter_settle(&track->scatter);
    }
    return true;
}

static void learn_figures(Arena *a, Series *series, const Summary *night, Comparison *c) {
    bool joined = false, starts_again = false, changed = has_changed(a, series, night);
    const Change *change = c->changes.at;
    EACH (track, series->tracks)
        if (track->dip && c->outcome == REGRESSED)
            track->dip->raised_alarm = true;
    EACH (figure, night->figures) {
        Track *track = track_of(series->tracks, figure);
        Outcome outcome = track && change ? (change++)->outcome : UNCHANGED;
        double score = night_score(a, figure);
        if (track && is_beneath(night, track))
            continue;
        // The first clean night that has not fallen starts the figure's baseline again.
        if (track && track->is_rough && night->speeds != SPEEDS_ROUGH && c->outcome != REGRESSED &&
            c->outcome != DIPPED) {
            *track = (Track){.first = figure, .anchor = score};
            outcome = UNCHANGED;
            starts_again |= raises_alarm(figure);
        }
        if (!track) {
            const Track *earlier = track_of(series->earlier, figure);
            PUSH(a, series->tracks,
                 (Track){.first = figure,
                         .is_rough = night->speeds == SPEEDS_ROUGH,
                         .anchor = score,
                         .scatter.steps = earlier ? earlier->scatter.steps : (Numbers){0}});
            track = &LAST(series->tracks);
        }
        scatter_add(a, &track->scatter, score, outcome != UNCHANGED, changed);
        joined |= absorb(a, track, score, outcome, c) && raises_alarm(figure);
    }
    bool fell = c->outcome == REGRESSED || c->outcome == DIPPED;
    c->is_anchor = !series->last_good || starts_again;
    if (c->is_anchor)
        series->anchor = night;
    if (!fell)
        series->last_good = night;
    series->last = night;
    c->in_baseline = c->is_anchor || (joined && !fell);
    if (c->in_baseline)
        PUSH(a, series->members, c);
}

// What has been shown must go on being shown, until a night without it is accepted.
static const Finding *judge_proofs(Arena *a, Series *series, const Summary *night, Comparison *c) {
    if (!can_be_accepted(night))
        return NULL;
    const Finding *alarm = proofs_alarm(a, night->proofs, series->proven, series->accepted);
    if (alarm && !is_usable(night))
        return alarm;
    c->proved_check = proofs_learn(a, &series->proven, night->proofs);
    if (c->proved_check)
        PUSH(a, series->members, c);
    if (!alarm && night->is_untimed && night->kernels.with[KERNEL_DIFFERS])
        c->reason = FINDING(a, ONLY_ACCEPTED_FAULTS);
    return either(alarm, result_track_add(a, &series->result, night, c));
}

// A night with other arms or workloads can't show that a regression is over.
static const Finding *unmeasured_fall(Arena *a, const Series *series, const Summary *night) {
    EACH (track, series->tracks)
        if (is_usable(night) && track->fall > 0 && raises_alarm(track->first) &&
            !summary_figure(night, track->first->workload, track->first->arm))
            return FINDING(a, FALL_NOT_MEASURED, .texts = {track->first->arm, track->first->workload});
    return NULL;
}

// An accepted night starts the baseline again. What was learnt of the machine's scatter still holds.
static Series start_again(const Series *series, const Summary *accepted) {
    EACH (member, series->members)
        (*member)->in_baseline = (*member)->is_anchor = (*member)->raised_baseline = (*member)->proved_check =
            false;
    return (Series){.earlier = series->tracks, .accepted = accepted->proofs, .result = series->result};
}

Comparison *compare_history(Arena *a, Summaries nights, double margin) {
    Comparison *comparisons = NEW(a, Comparison, nights.count);
    size_t count = number_series(a, nights, comparisons);
    Series *all = NEW(a, Series, count);
    Strings damaged = {0};
    EACH (night, nights) {
        Comparison *c = &comparisons[night - nights.at];
        Series none = {0}, *series = night->damage ? &none : &all[c->series];
        if (night->accepted && can_be_accepted(night))
            *series = start_again(series, night);
        c->kind = AGAINST_HISTORY;
        judge_night(a, series, night, margin, c);
        if (night->damage)
            PUSH(a, damaged, night->name);
        // The damaged nights may have been this night's baseline. If they were lost before this
        // night ran, it may be a regression, and must not become the new baseline by default.
        bool orphaned = c->outcome == NO_BASELINE && damaged.count && !night->accepted;
        if (orphaned) {
            c->outcome = INCONCLUSIVE;
            c->reason =
                FINDING(a, BASELINE_DAMAGED, .texts = {damaged.at[0]}, .numbers = {(double)damaged.count});
        }
        if (is_usable(night) && !(orphaned && night->baseline_lost))
            learn_figures(a, series, night, c);
        if (is_usable(night))
            allow_for_roughness(a, series, night, c);
        settle_status(a, c, night,
                      either(judge_proofs(a, series, night, c), unmeasured_fall(a, series, night)));
    }
    for (size_t i = 0; i < count; i++) {
        // A gain that is not yet three nights old must outlive pruning, or it could never become the
        // baseline.
        EACH (track, all[i].tracks)
            mark_gain(track);
        EACH (witness, all[i].result.witnesses)
            (*witness)->shows_result = true;
    }
    find_incidents(a, nights, comparisons, count);
    return comparisons;
}
