// The chart of one workload over the nights of a series. Results belong to the arena.
#pragma once

#include "history/fleet.h"
#include "render/document.h"

// `figure` is any of that workload's.
void add_trend_chart(Document *doc, const FleetSeries *series, const Figure *figure);
// To the night's report, or to its file where it has none.
const char *night_link(Arena *a, const History *history, const Summary *night);
