// The chart of one workload over the nights of a series. Returned values belong to the arena.
#pragma once

#include "history/fleet.h"
#include "render/document.h"

// Adds the chart of the workload that `figure` belongs to. The figure's arm does not matter.
void add_trend_chart(Document *doc, const FleetSeries *series, const Figure *figure);
// A link to the night's report.html. For a failed or packed night, it is a link to the night's file.
const char *night_link(Arena *a, const History *history, const Summary *night);
