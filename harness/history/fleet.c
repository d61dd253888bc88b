#include "history/fleet.h"

#include "history/series.h"

size_t number_series(Arena *a, Summaries nights, Comparison *comparisons) {
    LIST(const Summary *) samples = {0};
    EACH (night, nights) {
        size_t *series = &comparisons[night - nights.at].series;
        *series = NO_SERIES;
        // A damaged bundle's chip and model can't be trusted, so it joins no series.
        if (night->damage)
            continue;
        const Summary *like = night->failure ? series_nearest(nights, night) : night;
        EACH (sample, samples)
            if (like ? !(*sample)->failure && same_series(*sample, like)
                     : (*sample)->failure && same_request(*sample, night))
                *series = (size_t)(sample - samples.at);
        if (*series == NO_SERIES) {
            *series = samples.count;
            PUSH(a, samples, like ? like : night);
        }
    }
    return samples.count;
}

static void add_history(Arena *a, Fleet *fleet, const History *history) {
    size_t first = fleet->series.count;
    for (size_t i = 0; i < history->nights.count; i++) {
        Night night = {.summary = &history->nights.at[i], .comparison = &history->comparisons[i]};
        if (night.comparison->series == NO_SERIES)
            continue;
        // Series are numbered in the order of their first nights.
        while (!fleet->series.at || first + night.comparison->series >= fleet->series.count)
            PUSH(a, fleet->series, (FleetSeries){.history = history, .sample = night.summary});
        FleetSeries *series = &fleet->series.at[first + night.comparison->series];
        PUSH(a, series->nights, night);
        series->sample = night.summary->failure ? series->sample : night.summary;
    }
}

// Whether a newer series replaces an older one. Each is given by its `sample` night. The caller has checked
// that the newer one has run since the older one's last night.
static bool takes_over(const Summary *newer, const Summary *older, bool is_stale) {
    // A series with nothing but failures may be a mistyped request. It ends once it is stale, or it would
    // fail `history --check` for ever.
    if (older->failure)
        return is_stale;
    if (newer->failure || !equal(newer->chip, older->chip) || newer->rehearsal != older->rehearsal)
        return false;
    return same_request(newer, older) || (is_stale && same_plain_name(newer, older));
}

static bool is_superseded(const Fleet *fleet, const FleetSeries *series, bool is_stale) {
    EACH (other, fleet->series) {
        const Night *from = series->sample->failure ? &LAST(other->nights) : other->nights.at;
        if (other->history == series->history && from->summary > LAST(series->nights).summary &&
            takes_over(other->sample, series->sample, is_stale))
            return true;
    }
    return false;
}

const Incident *open_incident(const FleetSeries *series) {
    const Comparison *last = LAST(series->nights).comparison;
    return last->recovered ? NULL : last->incident;
}

Fleet fleet_of(Arena *a, const History *histories, size_t count, double now, double max_age_days) {
    Fleet fleet = {.histories = histories, .count = count, .now = now};
    for (size_t i = 0; i < count; i++)
        add_history(a, &fleet, &histories[i]);
    EACH (series, fleet.series) {
        const Night *last = &LAST(series->nights);
        bool is_stale = now - last->summary->began > max_age_days * 86400;
        series->superseded = is_superseded(&fleet, series, is_stale);
        series->stale = is_stale && !series->superseded;
        series->status = last->comparison->status;
        if (series->stale && !series->status)
            series->status = STATUS_INCONCLUSIVE;
        if (series->superseded)
            series->status = STATUS_OK;
    }
    return fleet;
}
