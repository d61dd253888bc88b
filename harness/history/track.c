#include "history/track.h"

#include <math.h>

enum { BASELINE_NIGHTS = 10, NIGHTS_TO_RAISE = 3 };
// Until a baseline has ten nights, its scatter is poorly known, so the threshold for a change is at least 6%.
// That is three times the 2% by which a typical night varies.
static const double young_limit = 0.06;
// Pruning old nights can make a baseline drift downwards. So a fall of this much below the track's anchor is
// a regression too, unless the margin or the scatter allows more.
static const double anchor_margin = 0.10;

bool raises_alarm(const Figure *figure) {
    return figure->role == UNLOCKED || figure->role == HOST;
}

// A night's score: the log of the median process's speed. With only two processes it takes the faster, so
// that one slow process can't cause an alarm.
static double score_of(Arena *a, const Figure *figure) {
    if (figure->scores.count == 2)
        return fmax(figure->scores.at[0], figure->scores.at[1]);
    return figure->scores.count ? median(a, figure->scores) : log(figure->median.value);
}

Track *track_of(Tracks tracks, const Figure *figure) {
    EACH (track, tracks)
        if (equal(track->first->workload, figure->workload) && equal(track->first->arm, figure->arm) &&
            equal(track->first->unit, figure->unit) &&
            track->first->lower_is_better == figure->lower_is_better)
            return track;
    return NULL;
}

Track track_new(Arena *a, const Figure *figure, bool is_rough) {
    return (Track){.first = figure, .is_rough = is_rough, .anchor = score_of(a, figure)};
}

// How far the figure may stray by chance. The scatter of unlocked and host is pooled without stock's, which
// is far larger and would make their alarm less sensitive.
static double chance_limit(Tracks tracks, const Track *track) {
    Arena a = {0};
    Scatters peers = {0};
    EACH (other, tracks)
        if (raises_alarm(other->first) == raises_alarm(track->first))
            PUSH(&a, peers, &other->scatter);
    double limit = scatter_limit(&track->scatter, peers);
    arena_free(&a);
    return limit;
}

// Returns the log of the ratio of the host's speed tonight to the host's baseline, for the same workload as
// `figure`. Returns NAN if either is unknown.
static double hosts_shift(Arena *a, Tracks tracks, const Summary *night, const Figure *figure) {
    const Figure *host = summary_figure(night, figure->workload, role_names[HOST]);
    const Track *track = host ? track_of(tracks, host) : NULL;
    return track ? score_of(a, host) - mean(track->baseline) : NAN;
}

Change track_judge(Arena *a, Tracks tracks, const Track *track, const Summary *night, const Figure *figure,
                   double margin) {
    double n = (double)track->baseline.count, centre = mean(track->baseline), score = score_of(a, figure);
    double chance = chance_limit(tracks, track), least = -log1p(-margin), half = -log(HALVED),
           shift = score - centre;
    double limit =
        fmin(half, fmax(fmax(chance, n < (int)BASELINE_NIGHTS ? young_limit : 0) * sqrt(1 + 1 / n), least));
    // Once raised, the alarm holds until the figure has come at least half way back.
    double allowed = track->fall > 0 ? fmax(least, fmin(limit, fmax(track->fall, limit) / 2)) : limit;
    // How far the figure may fall below the anchor. The anchor may be a single night, and a difference of two
    // nights has twice the variance of one.
    double under_anchor = fmin(half, fmax(-log1p(-fmax(anchor_margin, margin)), 1.25 * M_SQRT2 * chance));
    // A loss that the host shares may be the machine's doing, so it is subtracted to get this figure's own
    // loss.
    double own_shift = shift - fmin(0, hosts_shift(a, tracks, night, figure));
    bool has_host = !isnan(hosts_shift(a, tracks, night, figure));
    bool is_large = shift <= -half || (has_host && own_shift <= log(QUARTER_LOST));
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
        .outcome = is_large || score < alarm ? REGRESSED : outcome,
        .role = figure->role,
        .decides = raises_alarm(figure),
        .is_large = is_large,
        .is_its_own = has_host && own_shift <= -least,
    };
}

static void raise_baseline(Track *track) {
    track->baseline = track->better;
    track->anchor = mean(track->better);
    track->better = (Numbers){0};
    scatter_settle(&track->scatter);
    witnesses_keep_gain(&track->witnesses);
}

bool track_learn(Arena *a, Track *track, const Figure *figure, const Change *change, Comparison *night) {
    Outcome outcome = change ? change->outcome : UNCHANGED;
    double score = score_of(a, figure);
    bool alarm_begins = outcome == REGRESSED && track->fall == 0;
    // A large fall, or one that the host does not share, is left out of the scatter. Other falls must count
    // as scatter, since a hosted CI runner can swing by 40% from night to night.
    if (outcome != REGRESSED || !(change->is_large || change->is_its_own))
        scatter_add(a, &track->scatter, score, outcome != UNCHANGED);
    if (raises_alarm(figure))
        witnesses_add(a, &track->witnesses, night, outcome, alarm_begins);
    if (alarm_begins)
        track->fall = fmax(mean(track->baseline) - score, 1e-9);
    else if (outcome != REGRESSED)
        track->fall = 0;
    track->has_dipped = outcome == DIPPED;

    if (outcome == IMPROVED) {
        PUSH(a, track->better, score);
        if (track->better.count == NIGHTS_TO_RAISE)
            raise_baseline(track);
        return true;
    }
    track->better = (Numbers){0};
    if (outcome != UNCHANGED || track->baseline.count == BASELINE_NIGHTS)
        return false;
    PUSH(a, track->baseline, score);
    return true;
}
