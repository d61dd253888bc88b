// Charts, as SVG markup that belongs to the arena.
#pragma once

#include "compare/comparison.h"
#include "report/document.h"

// A standalone chart is a file of its own, with its styles and background.
const char *medians_chart(const Judgement *j, bool standalone);
const char *samples_chart(Arena *a, const WorkloadFigures *workload);
void add_telemetry_charts(Document *doc, const Judgement *j);
// Whether the environment changed just before this night.
bool is_marked(const Comparison *const *comparisons, size_t night);
// One figure over the nights of a series. A night without it, or unsound, is a gap.
const char *trend_chart(Arena *a, const Figure *figure, const Summary *const *nights,
                        const Comparison *const *comparisons, size_t count);
