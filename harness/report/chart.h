// Charts, as SVG markup that belongs to the arena.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// A standalone chart is a file of its own, with its styles and background.
const char *medians_chart(const Judgement *j, bool standalone);
const char *samples_chart(Arena *a, const WorkloadFigures *workload);
void add_telemetry_charts(Document *doc, const Judgement *j);

// One run's arms, of which any may be no estimate.
typedef struct {
    const char *label;
    Estimate arms[EXTRA];
} BarGroup;
typedef LIST(BarGroup) BarGroups;

const char *runs_chart(Arena *a, BarGroups groups, const char *workload);
