// The arms can be ten times apart, so each is drawn against its own first sound night, on one scale.
#include "report/trend.h"

#include "base/clock.h"
#include "bundle/archive.h"
#include "report/incident.h"
#include "report/svg.h"
#include "report/wording.h"

#include <math.h>

enum { TOP = 36, HEIGHT = 150, BOTTOM = TOP + HEIGHT, MOST_DOTS = 120, MOST_NAMED_CHANGES = 6 };
static const double left = 12, right = 98; // of the plot, in percent of the width

typedef struct {
    Buffer svg;
    const FleetSeries *series;
    const char *workload;
    double first[EXTRA]; // each arm's first sound figure; NAN if it has none
    double low, high;    // of the scale, as ratios to that
    double from, to;     // in time
} Plot;

const char *night_link(Arena *a, const History *history, const Summary *night) {
    bool is_one_file = night->failure || unpacked_name(a, night->name) != night->name;
    return format(a, "%s%s", url_encoded(a, path_join(a, history->link, night->name)),
                  is_one_file ? "" : "/report.html");
}

static double value_of(const Plot *plot, const Night *night, Role role) {
    const Figure *figure =
        is_usable(night->summary) ? summary_figure(night->summary, plot->workload, role_names[role]) : NULL;
    return figure ? figure->median.value : NAN;
}

static double x_of(const Plot *plot, const Night *night) {
    return plot->to > plot->from
               ? left + (right - left) * (night->summary->order - plot->from) / (plot->to - plot->from)
               : (left + right) / 2;
}

static int y_of(const Plot *plot, double ratio) {
    return TOP + (int)lround((double)HEIGHT * (plot->high - fmax(plot->low, fmin(plot->high, ratio))) /
                             (plot->high - plot->low));
}

// In steps of 5%. Stock is too noisy to be let set the scale.
static void choose_scale(Plot *plot) {
    plot->low = 0.95;
    plot->high = 1.05;
    for (Role role = STOCK; role < EXTRA; role++) {
        plot->first[role] = NAN;
        EACH (night, plot->series->nights) {
            double value = value_of(plot, night, role);
            plot->first[role] = isnan(plot->first[role]) ? value : plot->first[role];
            double ratio =
                role == STOCK ? fmax(0.8, fmin(1.2, value / plot->first[role])) : value / plot->first[role];
            plot->low = fmin(plot->low, isnan(value) ? NAN : floor(20 * ratio) / 20);
            plot->high = fmax(plot->high, isnan(value) ? NAN : ceil(20 * ratio) / 20);
        }
    }
}

static void add_axes(Plot *plot) {
    Arena *a = plot->svg.arena;
    const double levels[] = {plot->low, 1, plot->high};
    for (size_t i = 0; i < COUNT(levels); i++) {
        svg_line(&plot->svg, "grid", left - 2, y_of(plot, levels[i]), 100, y_of(plot, levels[i]));
        svg_label(&plot->svg, 0, y_of(plot, levels[i]) + 4, "soft",
                  format(a, "%+.0f%%", 100 * (levels[i] - 1)));
    }
    svg_label(&plot->svg, left + 4, BOTTOM + 30, "soft", night_date(a, plot->series->nights.at[0].summary));
    svg_label(&plot->svg, (left + right) / 2, BOTTOM + 30, "soft",
              format(a, "%.10s", utc_time(a, (plot->from + plot->to) / 2)));
    svg_label(&plot->svg, 100, BOTTOM + 30, "soft", night_date(a, LAST(plot->series->nights).summary));
}

static void add_changes_made(Plot *plot) {
    size_t count = 0, number = 0;
    EACH (night, plot->series->nights)
        count += night->comparison->changed.count > 0;
    EACH (night, plot->series->nights) {
        if (!night->comparison->changed.count)
            continue;
        double x = x_of(plot, night);
        int y = ++number % 2 ? 12 : 28;
        const char *what = count <= MOST_NAMED_CHANGES ? night->comparison->changed.at[0].what : "";
        what = ends_with(what, " capabilities") ? after(what, " ") : what;
        svg_line(&plot->svg, "mark", x, y + 4, x, BOTTOM);
        svg_label(&plot->svg, x > 90 ? 100 : x, y, "soft", format(plot->svg.arena, "%zu %s", number, what));
    }
}

static const Change *change_of(const Plot *plot, const Night *night, Role role) {
    EACH (change, night->comparison->changes)
        if (change->role == role && equal(change->workload, plot->workload))
            return change;
    return NULL;
}

static void add_arm(Plot *plot, Role role) {
    Buffer line = {.arena = plot->svg.arena}, baseline = line;
    addf(&plot->svg, "<g class=\"%s\">", role_names[role]);
    EACH (night, plot->series->nights) {
        double ratio = value_of(plot, night, role) / plot->first[role], x = x_of(plot, night);
        const Change *change = change_of(plot, night, role);
        if (isnan(ratio))
            continue;
        svg_point(&line, x, y_of(plot, ratio));
        if (change && role == UNLOCKED)
            svg_point(&baseline, x, y_of(plot, change->before / plot->first[role]));
        if (plot->series->nights.count <= MOST_DOTS)
            svg_dot(&plot->svg, x, y_of(plot, ratio), 2);
    }
    svg_path(&plot->svg, "baseline", &baseline, BOTTOM);
    svg_path(&plot->svg, role_names[role], &line, BOTTOM);
    add(&plot->svg, "</g>");
}

// Each night is a column that links to it and shows its figures on hover, with a mark below if it is bad.
static void add_night(Plot *plot, const Night *night) {
    Arena a = {0};
    const FleetSeries *series = plot->series;
    Buffer title = {.arena = &a};
    addf(&title, "%s: %s", night_date(&a, night->summary), outcome_names[night->comparison->outcome]);
    for (Role role = STOCK; role < EXTRA; role++)
        if (!isnan(value_of(plot, night, role)))
            addf(&title, "\n%s %s", role_names[role], figure_text(&a, value_of(plot, night, role)));
    EACH (difference, night->comparison->changed)
        addf(&title, "\n%s: %s", difference->what, difference->now);

    double x = x_of(plot, night);
    double from = night == series->nights.at ? x - 2 : (x + x_of(plot, night - 1)) / 2;
    double to = night == &LAST(series->nights) ? x + 2 : (x + x_of(plot, night + 1)) / 2;
    addf(&plot->svg, "<a href=\"%s\"><title>%s</title>", night_link(&a, series->history, night->summary),
         xml_escaped(&a, title.data));
    svg_box(&plot->svg, "night", from, to, TOP, HEIGHT + 14);
    if (night->comparison->outcome == REGRESSED)
        svg_box(&plot->svg, "bar alarm", from, to, BOTTOM + 5, 6);
    else if (!is_usable(night->summary))
        svg_label(&plot->svg, x, BOTTOM + 14, "cross", "\u2715");
    add(&plot->svg, "</a>\n");
    arena_free(&a);
}

void add_trend_chart(Document *doc, const FleetSeries *series, const Figure *figure) {
    static const char *const strokes[EXTRA] = {[STOCK] = "thin", [UNLOCKED] = "solid", [HOST] = "dashed"};
    Arena *a = doc->arena;
    Plot plot = {.svg.arena = a,
                 .series = series,
                 .workload = figure->workload,
                 .from = series->nights.at[0].summary->order,
                 .to = LAST(series->nights).summary->order};
    choose_scale(&plot);
    add_axes(&plot);
    add_changes_made(&plot);
    Strings legend = {0};
    for (Role role = STOCK; role < EXTRA; role++)
        if (!isnan(plot.first[role])) {
            add_arm(&plot, role);
            PUSH(a, legend,
                 format(a, "%s %s (%s)", role_names[role], figure_text(a, plot.first[role]), strokes[role]));
        }
    EACH (night, series->nights)
        add_night(&plot, night);
    const char *caption =
        format(a,
               "%s in %s%s, against the first night: %s. The pale band is unlocked's baseline. Below, a bar "
               "marks a regression and a cross a night without a sound result.",
               figure->workload, figure->unit, figure->lower_is_better ? " (lower is better)" : "",
               join(a, legend, ", "));
    doc_add(doc, (Block){.kind = CHART,
                         .label = caption,
                         .text = svg_framed(&plot.svg, BOTTOM + 36,
                                            format(a, "%s, night by night", figure->workload))});
}
