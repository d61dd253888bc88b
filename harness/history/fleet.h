// A fleet is one or more histories, usually one for each machine, reduced to the present state of each
// series. No I/O. Returned values belong to the arena and borrow from the histories.
#pragma once

#include "compare/incident.h"

enum { USUAL_MAX_AGE_DAYS = 7 };

typedef struct {
    const char *name; // the folder's name, which is shown as the machine's
    const char *link; // the folder, as a page would link to it
    bool has_page;    // the folder has a trend page of its own to link to
    Summaries nights;
    const Comparison *comparisons; // one for each night
} History;

typedef struct {
    const Summary *summary;
    const Comparison *comparison;
} Night;

typedef struct {
    const History *history;
    LIST(Night) nights;
    const Summary *sample; // the latest measured night, or the first night if all failed
    bool stale;            // its last night is too long ago
    bool superseded;       // a later series has taken over from it, so it no longer affects the exit code
    int status;            // the exit code of `history --check`
} FleetSeries;

typedef struct {
    const History *histories;
    size_t count;
    LIST(FleetSeries) series;
    double now;
} Fleet;

// Sets `series` in each night's comparison, and returns the number of series. They are numbered in the order
// of their first nights. This is the only function that groups nights into series.
size_t number_series(Arena *a, Summaries nights, Comparison *comparisons);
Fleet fleet_of(Arena *a, const History *histories, size_t count, double now, double max_age_days);
// The incident that the series is still in. NULL if its last night is in no incident, or ended one.
const Incident *open_incident(const FleetSeries *series);
