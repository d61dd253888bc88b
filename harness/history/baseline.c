// Compares each night with the nights before it. A history stores nothing but its bundles, so each series'
// state is rebuilt by replaying them in order. track.c has the rule for one figure, and this file combines
// the figures into the outcome of a night.
//
// A night with rough speeds is compared with a clean baseline, but is never added to it. Until a figure has
// had a clean night, its rough nights are its baseline.
#include "history/baseline.h"

#include "history/fleet.h"
#include "history/result_track.h"
#include "history/track.h"

#include <math.h>

typedef struct {
    const Summary *anchor, *last_good;
    Proofs proven;   // what earlier nights proved, which each later night must prove again
    Proofs accepted; // what the accepted night proved; the user already knows of its faults
    int context;     // the longest context that a night has checked
    ResultTrack result;
    Tracks tracks;
    Tracks earlier; // the tracks from before the accepted night, kept for their scatter
    Nights members;
    int rough_nights; // how many nights in a row have been rough while the baseline is clean
} Series;

// Whether the night must be left out of a figure's baseline, because its speeds are rough and the baseline's
// are clean.
static bool is_too_rough(const Summary *night, const Track *track) {
    return night->is_rough_night && !track->is_rough;
}

// Whether tonight's slowdowns count only as a dip, which may be noise, rather than as a regression. A second
// dip in a row is a regression. A rough night that the tracks won't record is never a dip, since the next
// night would not know of it, and so could be excused as a first dip too.
static bool is_dip(const Series *series, const Summary *night, const Comparison *c) {
    EACH (track, series->tracks)
        if (raises_alarm(track->first) &&
            (track->has_dipped || track->fall > 0 || is_too_rough(night, track)))
            return false;
    EACH (change, c->changes)
        if (change->decides && change->outcome == REGRESSED &&
            (change->is_its_own || change->ratio.value <= QUARTER_LOST))
            return false;
    return true;
}

static void judge_night(Arena *a, Series *series, const Summary *night, double margin, Comparison *c) {
    bool any = false;
    EACH (figure, night->figures) {
        const Track *track = track_of(series->tracks, figure);
        if (!track)
            continue;
        Change change = track_judge(a, series->tracks, track, night, figure, margin);
        PUSH(a, c->changes, change);
        c->nights = track->baseline.count > c->nights ? track->baseline.count : c->nights;
        any |= change.decides;
        if (change.decides)
            c->smallest_fall = fmax(c->smallest_fall, 1 - change.ratio.low / change.ratio.value);
    }
    if (series->last_good)
        c->against = c->nights ? series->anchor->name : series->last_good->name;
    if (night->is_untimed && series->last_good) {
        c->reason = FINDING(a, NO_KERNEL_LOST);
    } else if (!any) {
        c->outcome = NO_BASELINE;
        c->reason = FINDING(a, night->accepted ? NIGHT_ACCEPTED : FIRST_NIGHT);
    }
    if (has_outcome(c, REGRESSED) && is_dip(series, night, c))
        EACH (change, c->changes)
            change->outcome = change->outcome == REGRESSED && !change->is_large ? DIPPED : change->outcome;
    conclude(a, c, night);
    c->is_too_noisy = c->smallest_fall > 1 - HALVED - 1e-9;
    if (c->outcome == DIPPED)
        PUSH(a, c->notes, FINDING(a, ONE_NIGHT_DIP));
    if (any)
        PUSH(a, c->notes,
             FINDING(a, c->is_too_noisy ? TOO_NOISY_TO_JUDGE : SMALLEST_FALL,
                     .numbers = {100 * c->smallest_fall}));
}

static void learn_figures(Arena *a, Series *series, const Summary *night, Comparison *c) {
    bool fell = c->outcome == REGRESSED || c->outcome == DIPPED, is_rough = night->is_rough_night;
    bool joined = false;
    c->is_anchor = !series->last_good;
    const Change *next = c->changes.at;
    EACH (figure, night->figures) {
        Track *track = track_of(series->tracks, figure);
        const Change *change = track ? next++ : NULL;
        if (track && is_too_rough(night, track))
            continue;
        if (!track) {
            const Track *earlier = track_of(series->earlier, figure);
            PUSH(a, series->tracks, track_new(a, figure, is_rough));
            track = &LAST(series->tracks);
            if (earlier && earlier->is_rough == is_rough)
                track->scatter.steps = earlier->scatter.steps;
        } else if (track->is_rough && !is_rough && !fell) {
            // The first clean night starts the figure's baseline again.
            *track = track_new(a, figure, false);
            change = NULL;
            c->is_anchor |= raises_alarm(figure);
        }
        joined |= track_learn(a, track, figure, change, c) && raises_alarm(figure);
    }
    if (c->is_anchor)
        series->anchor = night;
    if (!fell || !series->last_good)
        series->last_good = night;
    c->in_baseline = c->is_anchor || (joined && !fell);
    if (c->in_baseline)
        PUSH(a, series->members, c);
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

// Notes when a series with a clean baseline has turned rough. On a rough night, it also makes a regression
// inconclusive, since a busy machine may be the cause. A speed that has halved remains a regression.
static void allow_for_roughness(Arena *a, Series *series, const Summary *night, Comparison *c) {
    const Change *fall = largest_fall(c);
    bool has_turned = false;
    EACH (track, series->tracks)
        has_turned |= is_too_rough(night, track);
    series->rough_nights = has_turned ? series->rough_nights + 1 : 0;
    if (has_turned) {
        c->turned_rough =
            FINDING(a, TURNED_ROUGH, .numbers = {series->rough_nights}, .cause = night->why_rough);
        PUSH(a, c->notes, c->turned_rough);
    }
    if (night->is_rough_night && fall && fall->ratio.value > HALVED) {
        c->outcome = INCONCLUSIVE;
        c->reason = FINDING(a, FELL_ON_ROUGH_NIGHT, .texts = {fall->arm, fall->workload},
                            .numbers = {100 * (1 - fall->ratio.value)}, .cause = night->why_rough);
    }
}

// Returns a finding if tonight checked a shorter context than an earlier night did, unless tonight's options
// asked for no more than was checked. Otherwise returns NULL.
static const Finding *judge_context(Arena *a, Series *series, const Summary *night, Comparison *c) {
    if (night->context > series->context) {
        series->context = night->context;
        c->proved_check = true;
        PUSH(a, series->members, c);
    }
    double required = fmin(series->context, night->context_asked);
    return night->context < required ? FINDING(a, CONTEXT_LOST, .numbers = {required}) : NULL;
}

// A check or kernel test that passed on an earlier night must pass on every later night, until the user
// accepts a night on which it does not. Returns why this night is bad, or NULL.
static const Finding *judge_proofs(Arena *a, Series *series, const Summary *night, Comparison *c) {
    if (!can_be_accepted(night))
        return NULL;
    const Finding *alarm = proofs_alarm(a, night->proofs, series->proven, series->accepted);
    if (alarm && !is_usable(night))
        return alarm;
    c->proved_check = proofs_learn(a, &series->proven, night->proofs);
    if (c->proved_check)
        PUSH(a, series->members, c);
    alarm = either(alarm, judge_context(a, series, night, c));
    if (!alarm && night->is_untimed && night->kernels.with[KERNEL_DIFFERS])
        c->reason = FINDING(a, ONLY_ACCEPTED_FAULTS);
    return either(alarm, result_track_add(a, &series->result, night, c));
}

// A night that did not measure a regressed figure, because it has other arms or workloads, can't show that
// the regression is over.
static const Finding *unmeasured_fall(Arena *a, const Series *series, const Summary *night) {
    EACH (track, series->tracks)
        if (is_usable(night) && track->fall > 0 && raises_alarm(track->first) &&
            !summary_figure(night, track->first->workload, track->first->arm))
            return FINDING(a, FALL_NOT_MEASURED, .texts = {track->first->arm, track->first->workload});
    return NULL;
}

// An accepted night starts the baseline again. What was learnt of the machine's scatter still holds.
static Series start_again(const Series *series, const Summary *accepted) {
    witnesses_release(series->members);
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
        // The damaged nights may have been this night's baseline. If they were already damaged when this
        // night ran, it may hide a regression, so it must not become the new baseline unless the user accepts
        // it.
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
        // Three improved nights in a row raise the baseline. A shorter streak must be kept from pruning, or
        // it could never reach three.
        EACH (track, all[i].tracks)
            witnesses_keep_gain(&track->witnesses);
        EACH (witness, all[i].result.witnesses)
            (*witness)->shows_result = true;
    }
    find_incidents(a, nights, comparisons, count);
    return comparisons;
}
