// Nights against the nights before them. A history is only its bundles, so the baseline is rebuilt
// by replaying them in order.
//
// A figure's baseline is its first ten sound nights since the accepted one. It does not slide, or it
// would follow a slow decay down; a regressed night never joins it; and three improved nights in a
// row replace it, so that a gain is defended too.
#include "compare/baseline.h"

#include "compare/incident.h"

#include <math.h>

enum { BASELINE_NIGHTS = 10, NIGHTS_TO_RATCHET = 3 };
// Under ten nights say too little about the scatter, so the limit is three times a typical night's 2%.
static const double young_limit = 0.06;
// Student's t for the four figures that raise the alarm: with their scatter pooled over ten nights,
// each passes this by chance on 0.3% of nights, and any of them on about 1%.
static const double deviations = 2.93;
// Pruning lets a baseline slide after all, so the accepted night itself is a last line.
static const double anchor_margin = 0.10;

typedef struct {
    const Figure *first;
    Numbers baseline, better; // each night's mean score
    Comparison *better_nights[NIGHTS_TO_RATCHET];
    double anchor;
    bool regressed;
} Track;

typedef struct {
    const Summary *anchor, *last_good;
    LIST(Track) tracks;
    LIST(Comparison *) members;
} Series;

static bool raises_alarm(const Figure *figure) {
    return figure->role == UNLOCKED || figure->role == HOST;
}

static double night_score(const Figure *figure) {
    return figure->scores.count ? mean(figure->scores) : log(figure->median.value);
}

static Track *track_of(const Series *series, const Figure *figure) {
    EACH (track, series->tracks)
        if (equal(track->first->workload, figure->workload) && equal(track->first->arm, figure->arm) &&
            equal(track->first->unit, figure->unit) &&
            track->first->lower_is_better == figure->lower_is_better)
            return track;
    return NULL;
}

// Pooled over the figures of one kind: stock is far noisier, and would dull the alarm.
static double pooled_deviation(const Series *series, bool alarm) {
    double squares = 0, degrees = 0;
    EACH (track, series->tracks)
        if (raises_alarm(track->first) == alarm && track->baseline.count > 1) {
            squares += variance(track->baseline) * (double)(track->baseline.count - 1);
            degrees += (double)(track->baseline.count - 1);
        }
    return degrees > 0 ? sqrt(squares / degrees) : NAN;
}

static Change judge_figure(const Series *series, const Track *track, const Figure *figure, double margin) {
    double n = (double)track->baseline.count, centre = mean(track->baseline), score = night_score(figure),
           shift = score - centre;
    double noise = track->baseline.count < BASELINE_NIGHTS
                       ? young_limit
                       : deviations * pooled_deviation(series, raises_alarm(figure));
    double least = -log1p(-margin), limit = fmax(noise * sqrt(1 + 1 / n), least),
           sign = figure->lower_is_better ? -1 : 1;
    // Once raised, the alarm holds until the figure is back within the margin.
    bool regressed = shift < -(track->regressed ? least : limit) ||
                     score - track->anchor < log1p(-fmax(anchor_margin, margin));
    Outcome outcome = shift > limit ? IMPROVED : UNCHANGED;
    return (Change){
        .workload = figure->workload,
        .arm = figure->arm,
        .unit = figure->unit,
        .before = exp(sign * centre),
        .now = exp(sign * score),
        .ratio = {.value = exp(shift), .low = exp(shift - limit), .high = exp(shift + limit)},
        .outcome = regressed ? REGRESSED : outcome,
        .role = figure->role,
        .decides = raises_alarm(figure),
    };
}

static void mark_gain(const Track *track) {
    for (size_t i = 0; i < track->better.count; i++)
        track->better_nights[i]->ratcheted |= raises_alarm(track->first);
}

// True if the night became part of the figure's baseline.
static bool absorb(Arena *a, Track *track, double score, Outcome outcome, Comparison *night) {
    night->raised_alarm |= raises_alarm(track->first) && outcome == REGRESSED && !track->regressed;
    track->regressed = outcome == REGRESSED;
    if (outcome != IMPROVED) {
        track->better = (Numbers){0};
        if (outcome == REGRESSED || track->baseline.count == BASELINE_NIGHTS)
            return false;
        PUSH(a, track->baseline, score);
        return true;
    }
    track->better_nights[track->better.count] = night;
    PUSH(a, track->better, score);
    if (track->better.count == NIGHTS_TO_RATCHET) {
        mark_gain(track);
        track->baseline = track->better;
        track->anchor = mean(track->better);
        track->better = (Numbers){0};
    }
    return true;
}

static void judge_night(Arena *a, Series *series, const Summary *night, double margin, Comparison *c) {
    size_t nights = 0;
    EACH (figure, night->figures) {
        const Track *track = track_of(series, figure);
        if (!track)
            continue;
        PUSH(a, c->changes, judge_figure(series, track, figure, margin));
        nights = track->baseline.count > nights ? track->baseline.count : nights;
    }
    if (series->last_good) {
        c->against = nights ? series->anchor->name : series->last_good->name;
        c->nights = nights;
    }
    bool any = false;
    EACH (change, c->changes)
        any |= change->decides;
    if (!any) {
        c->outcome = NO_BASELINE;
        c->reason = FINDING(a, night->accepted ? NIGHT_ACCEPTED : FIRST_NIGHT);
    }
    conclude(a, c, night);
}

static void learn_night(Arena *a, Series *series, const Summary *night, Comparison *c) {
    bool joined = false;
    const Change *change = c->changes.at;
    EACH (figure, night->figures) {
        Track *track = track_of(series, figure);
        Outcome outcome = track && change ? (change++)->outcome : UNCHANGED;
        if (!track) {
            PUSH(a, series->tracks, (Track){.first = figure, .anchor = night_score(figure)});
            track = &LAST(series->tracks);
        }
        joined |= absorb(a, track, night_score(figure), outcome, c) && raises_alarm(figure);
    }
    c->is_anchor = !series->last_good;
    if (c->is_anchor)
        series->anchor = night;
    if (c->outcome != REGRESSED)
        series->last_good = night;
    c->in_baseline = c->is_anchor || (joined && c->outcome != REGRESSED);
    if (c->in_baseline)
        PUSH(a, series->members, c);
}

Comparison *compare_history(Arena *a, Summaries nights, double margin) {
    Comparison *comparisons = NEW(a, Comparison, nights.count);
    LIST(Series) all = {0};
    Strings damaged = {0};
    EACH (night, nights) {
        Comparison *c = &comparisons[night - nights.at];
        Series none = {0}, *series = &none;
        EACH (candidate, all)
            if (same_series(candidate->anchor, night))
                series = candidate;
        if (series == &none && is_usable(night)) {
            PUSH(a, all, (Series){.anchor = night});
            series = &LAST(all);
        }
        if (night->accepted && is_usable(night) && series->last_good) {
            EACH (member, series->members)
                (*member)->in_baseline = (*member)->is_anchor = (*member)->ratcheted = false;
            *series = (Series){.anchor = night};
        }
        *c = (Comparison){.kind = AGAINST_HISTORY};
        judge_night(a, series, night, margin, c);
        if (night->damage)
            PUSH(a, damaged, night->name);
        // The damaged nights may have been its baseline. If they were lost before it ran, it may be a
        // regression, and must not become the new baseline by default.
        bool orphaned = c->outcome == NO_BASELINE && damaged.count && !night->accepted;
        if (orphaned) {
            c->outcome = INCONCLUSIVE;
            c->status = STATUS_INCONCLUSIVE;
            c->reason =
                FINDING(a, BASELINE_DAMAGED, .texts = {damaged.at[0]}, .numbers = {(double)damaged.count});
        }
        if (is_usable(night) && !(orphaned && night->baseline_lost))
            learn_night(a, series, night, c);
    }
    // A gain that is not yet three nights old must outlive pruning, or it could never become the baseline.
    EACH (series, all)
        EACH (track, series->tracks)
            mark_gain(track);
    find_incidents(a, nights, comparisons);
    return comparisons;
}
