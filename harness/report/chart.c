// Every x is a percentage and every y a pixel, so that a chart fits any width with its text unscaled.
#include "report/chart.h"

#include "base/embedded.h"
#include "base/phrase.h"
#include "plan/setting.h"
#include "render/document.h"
#include "report/wording.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

// X is the printf format of a percentage, and AT gives its arguments. They print tenths as integers, because
// a chart has thousands of coordinates and printing a double is slow.
#define X "%d.%d%%"
#define AT(percent) tenths(percent) / 10, tenths(percent) % 10

static int tenths(double percent) {
    return (int)lround(10 * fmin(100, fmax(0, percent)));
}

void svg_label(Buffer *b, double x, int y, const char *class, const char *text) {
    buffer_addf(b, "<text x=\"" X "\" y=\"%d\" class=\"%s\" text-anchor=\"%s\">%s</text>", AT(x), y, class,
                x < 2    ? "start"
                : x > 98 ? "end"
                         : "middle",
                xml_escaped(b->arena, text));
}

void svg_line(Buffer *b, const char *class, double x1, int y1, double x2, int y2) {
    buffer_addf(b, "<line class=\"%s\" x1=\"" X "\" y1=\"%d\" x2=\"" X "\" y2=\"%d\"/>", class, AT(x1), y1,
                AT(x2), y2);
}

void svg_box(Buffer *b, const char *class, double from, double to, int y, int height) {
    buffer_addf(b, "<rect class=\"%s\" x=\"" X "\" y=\"%d\" width=\"" X "\" height=\"%d\"/>", class, AT(from),
                y, AT(fmax(0.2, fmin(to, 100) - fmax(from, 0))), height);
}

void svg_dot(Buffer *b, double x, int y, int radius) {
    buffer_addf(b, "<circle cx=\"" X "\" cy=\"%d\" r=\"%d\"/>", AT(x), y, radius);
}

void svg_point(Buffer *points, double x, int y) {
    buffer_addf(points, "%d,%d ", tenths(x), y);
}

// A polyline's points can't be percentages, so it is put in a nested <svg> that stretches to the full width.
void svg_path(Buffer *b, const char *class, const Buffer *points, int height) {
    buffer_addf(
        b,
        "<svg height=\"%d\" viewBox=\"0 0 1000 %d\" preserveAspectRatio=\"none\"><polyline class=\"%s\" "
        "points=\"%s\"/></svg>",
        height, height, class, buffer_text(points));
}

const char *svg_framed(const Buffer *body, int height, const char *description) {
    Buffer b = {.arena = body->arena};
    buffer_addf(&b, "<svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"%s\">", height,
                xml_escaped(b.arena, description));
    buffer_add(&b, buffer_text(body));
    buffer_add(&b, "</svg>\n");
    return b.data;
}

enum { PLOT_TOP = 20, PLOT_HEIGHT = 80 };

static const char *class_of(Role role) {
    return role == EXTRA ? "extra" : role_names[role];
}

static void add_bars(Buffer *b, Bars bars, int *y) {
    double most = 0;
    EACH (bar, bars)
        most = fmax(most, fmin(bar->size.value * 1.5, fmax(bar->size.value, bar->size.high)));
    EACH (bar, bars) {
        Estimate m = bar->size;
        svg_label(b, 0, *y += 22, "", bar->label);
        svg_box(b, format(b->arena, "bar %s", class_of(bar->role)), 0, 100 * m.value / most, *y + 5, 12);
        if (!isnan(m.low))
            svg_line(b, "whisker", 100 * m.low / most, *y + 11, 100 * m.high / most, *y + 11);
        *y += 14;
    }
    *y += 18;
    buffer_add(b, "\n");
}

void add_bars_chart(Document *doc, Bars bars, const char *caption) {
    Buffer b = {.arena = doc->arena};
    int y = 0;
    add_bars(&b, bars, &y);
    if (bars.count)
        doc_add(doc, (Block){.kind = CHART, .label = caption, .text = svg_framed(&b, y, caption)});
}

static void add_medians(Buffer *b, const Plan *plan, const WorkloadFigures *workload, int *y) {
    Arena *a = b->arena;
    Bars bars = {0};
    svg_label(b, 0, *y += 16, "strong",
              format(a, "%s (%s, %s is better)", workload->name, workload->unit,
                     workload->lower_is_better ? "lower" : "higher"));
    EACH (figure, workload->arms) {
        const Arm *arm = figure->arm;
        const char *name = is_setting(plan, arm) ? setting_text(a, plan, arm) : arm->name;
        PUSH(a, bars,
             (Bar){format(a, "%s: %s", name, figure_text(a, figure->median.value)), arm->role,
                   figure->median});
    }
    add_bars(b, bars, y);
}

const char *medians_chart(const Judgement *j, bool standalone) {
    Buffer b = {.arena = j->arena};
    int y = 0;
    EACH (workload, j->workloads)
        if (workload->arms.count)
            add_medians(&b, j->plan, workload, &y);
    if (!standalone)
        return svg_framed(&b, y, "The medians");
    // A standalone chart may be shared without its report, so it must show the verdict itself.
    svg_label(&b, 0, y + 6, "soft", format(j->arena, "metalproof verdict: %s", verdict_names[j->verdict]));
    return format(j->arena,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"%d\" viewBox=\"0 0 720 "
                  "%d\" role=\"img\"><title>The medians</title>\n"
                  "<style>\n%s</style><rect class=\"page\" width=\"100%%\" height=\"100%%\"/>\n<svg x=\"16\" "
                  "y=\"10\" width=\"688\">%s</svg></svg>\n",
                  y + 30, y + 30, embedded("harness/render/chart.css"), buffer_text(&b));
}

const char *runs_chart(Arena *a, BarGroups groups, const char *workload) {
    enum { BAR = 11, MOST_CHARACTERS = 52 };
    const double widest = 80; // leaves room for the figure
    Buffer b = {.arena = a};
    double most = 0;
    int y = 0;
    EACH (group, groups)
        for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
            most = fmax(most, group->arms[role].value);
    EACH (group, groups) {
        bool is_long = strlen(group->label) > MOST_CHARACTERS;
        buffer_addf(&b, "<g><title>%s</title>", xml_escaped(a, group->label));
        svg_label(&b, 0, y += 16, "",
                  format(a, "%.*s%s", MOST_CHARACTERS, group->label, is_long ? "..." : ""));
        y += 5;
        for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
            Estimate m = group->arms[role];
            if (isnan(m.value))
                continue;
            svg_box(&b, format(a, "bar %s", role_names[role]), 0, widest * m.value / most, y, BAR);
            if (!isnan(m.low))
                svg_line(&b, "whisker", widest * m.low / most, y + BAR / 2,
                         fmin(widest + 3, widest * m.high / most), y + BAR / 2);
            svg_label(&b, 100, y + BAR - 1, "soft", figure_text(a, m.value));
            y += BAR + 2;
        }
        y += 6;
        buffer_add(&b, "</g>\n");
    }
    return svg_framed(&b, y, format(a, "%s in each run", workload));
}

// Rounds up to 1, 2 or 5 times a power of ten, and to at least 0.01.
static double round_up(double value) {
    static const double steps[] = {1, 2, 5};
    double scale = 0.01;
    for (size_t i = 0; i < 60; i++) {
        if (steps[i % 3] * scale >= value)
            return steps[i % 3] * scale;
        scale *= i % 3 == 2 ? 10 : 1;
    }
    return value;
}

// One arm can be ten times as fast as another, so each is drawn relative to its own median, on one scale.
const char *samples_chart(Arena *a, const WorkloadFigures *workload) {
    enum { ROW = 64, STRIP = 36 };
    Buffer b = {.arena = a};
    double reach = 0;
    EACH (f, workload->arms)
        reach = fmax(reach, fmax(f->max / f->median.value - 1, 1 - f->min / f->median.value));
    reach = round_up(1.02 * reach);
    int y = 0;
    EACH (f, workload->arms) {
        double m = f->median.value, scale = 50 / reach / m;
        svg_label(&b, 0, y + 14, "", format(a, "%s: %s %s", f->arm->name, figure_text(a, m), workload->unit));
        buffer_addf(&b, "<g class=\"samples %s\">", class_of(f->arm->role));
        svg_line(&b, "grid", 0, y + 22 + STRIP, 100, y + 22 + STRIP);
        if (!isnan(f->median.low))
            svg_box(&b, "band", 50 + (f->median.low - m) * scale, 50 + (f->median.high - m) * scale, y + 20,
                    STRIP);
        svg_line(&b, "whisker", 50, y + 20, 50, y + 20 + STRIP);
        for (size_t i = 0; i < f->processes.count; i++)
            EACH (sample, f->processes.at[i].samples)
                svg_dot(&b, 50 + (*sample - m) * scale,
                        y + 23 + (int)((STRIP - 6) * (2 * i + 1) / (2 * f->processes.count)), 3);
        buffer_add(&b, "</g>\n");
        y += ROW;
    }
    for (int tick = -2; tick <= 2; tick++)
        svg_label(&b, 50 + 25 * tick, y + 10, "soft",
                  tick ? format(a, "%+g%%", 50 * tick * reach) : "median");
    return svg_framed(&b, y + 16, format(a, "Every sample of %s", workload->name));
}

typedef struct {
    const char *caption, *unit;
    size_t offset;
    double divisor;
} Quantity;

static double quantity_value(const Quantity *quantity, const Reading *reading) {
    return *(const double *)(const void *)((const char *)reading + quantity->offset) / quantity->divisor;
}

// The times of the first and the last reading, in seconds since the run began.
typedef struct {
    double from, to;
} Span;

static double position_in(Span span, const Reading *reading) {
    return 100 * (reading->seconds - span.from) / fmax(span.to - span.from, 1e-3);
}

static bool add_discarded(Buffer *b, const Judgement *j, Span span) {
    bool any = false;
    EACH (trial, j->trials)
        if (trial->process->discarded && trial->readings.count) {
            svg_box(b, "band alarm", position_in(span, trial->readings.at),
                    position_in(span, &LAST(trial->readings)), PLOT_TOP, PLOT_HEIGHT);
            any = true;
        }
    return any;
}

static void add_telemetry_chart(Document *doc, const Judgement *j, const Quantity *quantity) {
    Arena *a = doc->arena;
    double most = NAN;
    Span span = {NAN, NAN};
    EACH (trial, j->trials)
        EACH (reading, trial->readings) {
            most = fmax(most, quantity_value(quantity, reading));
            span = (Span){fmin(span.from, reading->seconds), fmax(span.to, reading->seconds)};
        }
    if (isnan(most))
        return;
    most = round_up(fmax(most, 1));
    Buffer b = {.arena = a};
    bool discarded = add_discarded(&b, j, span);
    svg_line(&b, "grid", 0, PLOT_TOP, 100, PLOT_TOP);
    svg_line(&b, "grid", 0, PLOT_TOP + PLOT_HEIGHT, 100, PLOT_TOP + PLOT_HEIGHT);
    svg_label(&b, 0, PLOT_TOP - 6, "soft", format(a, "%g %s", most, quantity->unit));
    svg_label(&b, 0, PLOT_TOP + PLOT_HEIGHT + 16, "soft", "0");
    svg_label(&b, 100, PLOT_TOP + PLOT_HEIGHT + 16, "soft",
              format(a, "after %s", human_duration(a, span.to - span.from)));
    Strings machines = STRINGS("host", "guest"), legend = {0};
    EACH (machine, machines) {
        Buffer points = {.arena = a};
        EACH (trial, j->trials)
            EACH (reading, trial->readings)
                if (equal(reading->machine, *machine) && quantity_value(quantity, reading) >= 0)
                    svg_point(&points, position_in(span, reading),
                              PLOT_TOP + (int)lround((double)PLOT_HEIGHT *
                                                     (1 - quantity_value(quantity, reading) / most)));
        if (points.size) {
            svg_path(&b, *machine, &points, PLOT_TOP + PLOT_HEIGHT);
            PUSH(a, legend, equal(*machine, "host") ? "host dashed" : "guest solid");
        }
    }
    const char *caption = format(a, "%s: %s.%s", quantity->caption, join(a, legend, ", "),
                                 discarded ? " Discarded rounds are shaded." : "");
    doc_add(doc, (Block){.kind = CHART,
                         .label = caption,
                         .text = svg_framed(&b, PLOT_TOP + PLOT_HEIGHT + 20, quantity->caption)});
}

void add_telemetry_charts(Document *doc, const Judgement *j) {
    static const Quantity quantities[] = {
        {"Free memory", "GiB", offsetof(Reading, free_bytes), 0x1p30},
        {"Swap in use", "MiB", offsetof(Reading, swap_used_bytes), 0x1p20},
        {"CPU load of other processes", "CPU", offsetof(Reading, other_cpu_cores), 1},
        {"GPU load", "%", offsetof(Reading, gpu_percent), 1},
    };
    for (size_t i = 0; i < COUNT(quantities); i++)
        add_telemetry_chart(doc, j, &quantities[i]);
}
