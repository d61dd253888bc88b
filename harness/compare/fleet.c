#include "compare/fleet.h"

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

static bool is_superseded(const Fleet *fleet, const FleetSeries *series) {
    EACH (other, fleet->series)
        if (other->history == series->history && equal(other->sample->plan, series->sample->plan) &&
            equal(other->sample->chip, series->sample->chip) &&
            other->nights.at[0].summary > LAST(series->nights).summary)
            return true;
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
        const Incident *open = open_incident(series);
        series->superseded = is_superseded(&fleet, series);
        series->stale = !series->superseded && now - last->summary->began > max_age_days * 86400;
        series->status = last->comparison->status;
        // A noisy night does not end an incident.
        if (open && series->status == STATUS_INCONCLUSIVE && LAST(open->steps).outcome != NOT_RUN)
            series->status = LAST(open->steps).outcome == REGRESSED ? STATUS_REGRESSED : STATUS_EVIDENCE;
        if (series->stale && !series->status)
            series->status = STATUS_INCONCLUSIVE;
        if (series->superseded)
            series->status = STATUS_OK;
    }
    return fleet;
}
