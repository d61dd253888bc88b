// One arm can be ten times as fast as another, so each is drawn relative to its own first valid figure. That
// lets them share one scale.
#include "history/trend.h"

#include "base/path.h"
#include "bundle/archive.h"
#include "report/chart.h"
#include "report/incident.h"
#include "report/wording.h"

#include <math.h>

enum { TOP = 36, HEIGHT = 150, BOTTOM = TOP + HEIGHT, MOST_DOTS = 120, MOST_NAMED_CHANGES = 6 };
static const double left = 12, right = 98; // the plot's edges, in percent of the width

typedef struct {
    Buffer svg;
    const FleetSeries *series;
    const char *workload;
    double first[CORE_ARM_COUNT]; // each arm's first valid figure; NAN if it has none
    double low, high;             // the ends of the scale, as ratios to `first`
    Numbers positions;            // each night's x, in units of the usual time between nights
    Role guarded;                 // the arm whose baseline and alarm line are drawn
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

static const Change *change_of(const Plot *plot, const Night *night, Role role) {
    EACH (change, night->comparison->changes)
        if (change->role == role && equal(change->workload, plot->workload))
            return change;
    return NULL;
}

static double x_of(const Plot *plot, const Night *night) {
    double end = LAST(plot->positions);
    return left +
           (right - left) * (end > 0 ? plot->positions.at[night - plot->series->nights.at] / end : 0.5);
}

static int y_of(const Plot *plot, double ratio) {
    return TOP + (int)lround((double)HEIGHT * (plot->high - fmax(plot->low, fmin(plot->high, ratio))) /
                             (plot->high - plot->low));
}

// The scale's ends are multiples of 5%. Stock is noisy, so it may widen the scale to no more than 20% each
// way.
static void choose_scale(Plot *plot) {
    plot->low = 0.95;
    plot->high = 1.05;
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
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

static void widen_for_alarm(Plot *plot) {
    const Change *last = change_of(plot, &LAST(plot->series->nights), plot->guarded);
    double ratio = last ? last->alarm / plot->first[plot->guarded] : NAN;
    plot->low = fmin(plot->low, floor(20 * ratio) / 20);
    plot->high = fmax(plot->high, ceil(20 * ratio) / 20);
}

// A job may run every night or every week, so the unit is the median time between nights. Runs on the same
// day are still one unit apart, and a long break is shortened. Otherwise nights would be drawn on top of each
// other.
static Numbers positions_of(Arena *a, const FleetSeries *series) {
    enum { LONGEST_BREAK = 8 };
    Numbers pauses = {0}, positions = {0};
    for (size_t i = 1; i < series->nights.count; i++)
        PUSH(a, pauses, series->nights.at[i].summary->order - series->nights.at[i - 1].summary->order);
    double usual = fmax(86400, pauses.count ? median(a, pauses) : 0), position = 0;
    PUSH(a, positions, position);
    EACH (pause, pauses) {
        position += fmax(1, fmin(round(*pause / usual), LONGEST_BREAK));
        PUSH(a, positions, position);
    }
    return positions;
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
    EACH (night, plot->series->nights)
        if (fabs(x_of(plot, night) - (left + right) / 2) < 8) {
            svg_label(&plot->svg, x_of(plot, night), BOTTOM + 30, "soft", night_date(a, night->summary));
            break;
        }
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
        const Difference *first = night->comparison->changed.at;
        const char *what = count > MOST_NAMED_CHANGES         ? ""
                           : first->kind == FACT_CAPABILITIES ? "capabilities"
                                                              : first->what;
        svg_line(&plot->svg, "mark", x, y + 4, x, BOTTOM);
        svg_label(&plot->svg, x > 90 ? 100 : x, y, "soft", format(plot->svg.arena, "%zu %s", number, what));
    }
}

// Whether a line may join this night to the one before it. A missed night leaves a gap, as does a night with
// no figure.
static bool follows_closely(const Plot *plot, const Night *night) {
    size_t at = (size_t)(night - plot->series->nights.at);
    return at > 0 && plot->positions.at[at] - plot->positions.at[at - 1] < 2;
}

static void end_path(Plot *plot, const char *class, Buffer *points) {
    if (points->size)
        svg_path(&plot->svg, class, points, BOTTOM);
    *points = (Buffer){.arena = plot->svg.arena};
}

// Draws the baseline and the alarm line of one arm: unlocked if it was measured, and otherwise the host.
static void add_guides(Plot *plot) {
    Buffer baseline = {.arena = plot->svg.arena}, alarm = baseline;
    Role role = plot->guarded;
    EACH (night, plot->series->nights) {
        const Change *change = change_of(plot, night, role);
        if (!change)
            continue;
        svg_point(&baseline, x_of(plot, night), y_of(plot, change->before / plot->first[role]));
        svg_point(&alarm, x_of(plot, night), y_of(plot, change->alarm / plot->first[role]));
    }
    buffer_addf(&plot->svg, "<g class=\"%s\">", role_names[role]);
    end_path(plot, "baseline", &baseline);
    end_path(plot, "alarm", &alarm);
    buffer_add(&plot->svg, "</g>");
}

static void add_arm(Plot *plot, Role role) {
    Buffer line = {.arena = plot->svg.arena};
    buffer_addf(&plot->svg, "<g class=\"%s\">", role_names[role]);
    EACH (night, plot->series->nights) {
        double ratio = value_of(plot, night, role) / plot->first[role], x = x_of(plot, night);
        if (isnan(ratio) || !follows_closely(plot, night))
            end_path(plot, role_names[role], &line);
        if (isnan(ratio))
            continue;
        // A long series has no dots, except where a line starts: a night between two gaps would otherwise be
        // invisible.
        if (plot->series->nights.count <= MOST_DOTS || !line.size)
            svg_dot(&plot->svg, x, y_of(plot, ratio), 2);
        svg_point(&line, x, y_of(plot, ratio));
    }
    end_path(plot, role_names[role], &line);
    buffer_add(&plot->svg, "</g>");
}

// Each night gets a column that links to its report and shows its figures on hover. A bad night has a mark
// below.
static void add_night(Plot *plot, const Night *night) {
    Arena a = {0};
    const FleetSeries *series = plot->series;
    Buffer title = {.arena = &a};
    buffer_addf(&title, "%s: %s", night_date(&a, night->summary), outcome_names[night->comparison->outcome]);
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        if (!isnan(value_of(plot, night, role)))
            buffer_addf(&title, "\n%s %s", role_names[role], figure_text(&a, value_of(plot, night, role)));
    EACH (difference, night->comparison->changed)
        buffer_addf(&title, "\n%s: %s", difference->what, difference->now);

    double x = x_of(plot, night);
    double from = night == series->nights.at ? x - 2 : (x + x_of(plot, night - 1)) / 2;
    double to = night == &LAST(series->nights) ? x + 2 : (x + x_of(plot, night + 1)) / 2;
    buffer_addf(&plot->svg, "<a href=\"%s\"><title>%s</title>",
                night_link(&a, series->history, night->summary), xml_escaped(&a, title.data));
    svg_box(&plot->svg, "night", from, to, TOP, HEIGHT + 14);
    if (night->comparison->outcome == REGRESSED)
        svg_box(&plot->svg, "bar alarm", fmax(from, x - 1.5), fmin(to, x + 1.5), BOTTOM + 5, 6);
    else if (night->comparison->status != STATUS_OK)
        svg_label(&plot->svg, x, BOTTOM + 14, "cross", "\u2715");
    else if (night->comparison->outcome == DIPPED)
        svg_label(&plot->svg, x, BOTTOM + 13, "soft", "\u25BF");
    buffer_add(&plot->svg, "</a>\n");
    arena_free(&a);
}

void add_trend_chart(Document *doc, const FleetSeries *series, const Figure *figure) {
    Arena *a = doc->arena;
    Plot plot = {
        .svg.arena = a, .series = series, .workload = figure->workload, .positions = positions_of(a, series)};
    choose_scale(&plot);
    plot.guarded = isnan(plot.first[UNLOCKED]) ? HOST : UNLOCKED;
    widen_for_alarm(&plot);
    add_axes(&plot);
    add_changes_made(&plot);
    add_guides(&plot);
    Strings legend = {0};
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        if (!isnan(plot.first[role])) {
            add_arm(&plot, role);
            push_all(a, &legend,
                     STRINGS(role_names[role],
                             format(a, "%s, from %s", role_names[role], figure_text(a, plot.first[role]))));
        }
    push_all(a, &legend,
             STRINGS("baseline", format(a, "%s's baseline", role_names[plot.guarded]), "limit", "alarm line",
                     "regressed", "regressed", "dipped", "dipped", "failed", "other bad night"));
    EACH (night, series->nights)
        add_night(&plot, night);
    const char *caption = format(
        a, "%s in %s%s, against the first night. A gap is a night that is missing or has no valid figure.",
        figure->workload, figure->unit, figure->lower_is_better ? " (lower is better)" : "");
    doc_add(doc, (Block){.kind = CHART,
                         .label = caption,
                         .lines = legend,
                         .text = svg_framed(&plot.svg, BOTTOM + 36,
                                            format(a, "%s, night by night", figure->workload))});
}
