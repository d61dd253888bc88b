// Charts, as SVG markup that belongs to the arena.
#pragma once

#include "base/text.h"
#include "judge/judgement.h"
#include "render/document.h"

void svg_label(Buffer *b, double x, int y, const char *class, const char *text);
void svg_line(Buffer *b, const char *class, double x1, int y1, double x2, int y2);
void svg_box(Buffer *b, const char *class, double from, double to, int y, int height);
void svg_dot(Buffer *b, double x, int y, int radius);
// Appends a point to `points`, the list that svg_path draws.
void svg_point(Buffer *points, double x, int y);
void svg_path(Buffer *b, const char *class, const Buffer *points, int height);
const char *svg_framed(const Buffer *body, int height, const char *description);

// Draws each arm's median as a bar. With `standalone`, the result is a complete SVG file, with its own styles
// and background.
const char *medians_chart(const Judgement *j, bool standalone);
const char *samples_chart(Arena *a, const WorkloadFigures *workload);
void add_telemetry_charts(Document *doc, const Judgement *j);

// The bars of one run. An arm that was not measured has `no_estimate`.
typedef struct {
    const char *label;
    Estimate arms[CORE_ARM_COUNT];
} BarGroup;
typedef LIST(BarGroup) BarGroups;

const char *runs_chart(Arena *a, BarGroups groups, const char *workload);

typedef struct {
    const char *label;
    Role role; // chooses its colour
    Estimate size;
} Bar;
typedef LIST(Bar) Bars;
// Adds a bar chart, unless `bars` is empty.
void add_bars_chart(Document *doc, Bars bars, const char *caption);
