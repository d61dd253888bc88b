// Any number of histories, as the present state of each series. No I/O. Results belong to the arena
// and borrow from the histories.
#pragma once

#include "compare/incident.h"

enum { USUAL_MAX_AGE_DAYS = 7 };

typedef struct {
    const char *name; // of its machine, which is its folder's
    const char *link; // the folder, as a page would link to it
    bool has_page;    // a trend page of its own, to link to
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
    const Summary *sample; // a measured night, if it has one
    bool stale;            // its last night is too long ago
    bool superseded;       // its request has gone on in another series
    int status;            // the exit code of `history --check`
} FleetSeries;

typedef struct {
    const History *histories;
    size_t count;
    LIST(FleetSeries) series;
    double now;
} Fleet;

// Gives each night's comparison the number of its series, in the order of their first nights, and
// returns how many there are. Nothing else groups nights.
size_t number_series(Arena *a, Summaries nights, Comparison *comparisons);
Fleet fleet_of(Arena *a, const History *histories, size_t count, double now, double max_age_days);
// NULL when its last night is in none, or ends one.
const Incident *open_incident(const FleetSeries *series);
