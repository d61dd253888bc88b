// A history: one section for each series, with a trend for each figure and a line for each night.
#include "report/history.h"

#include "base/clock.h"
#include "base/csv.h"
#include "base/json_write.h"
#include "report/chart.h"
#include "report/comparison.h"
#include "report/wording.h"

#include <math.h>

enum { SPARK_NIGHTS = 30 };

typedef struct {
    LIST(const Summary *) nights;
    LIST(const Comparison *) comparisons;
} Series;

static const char *verdict_of(const Summary *night) {
    return night->damage ? "damaged" : verdict_names[night->verdict];
}

// The scale spans at least 10%, so that ordinary noise looks flat.
static const char *sparkline(Arena *a, Numbers values) {
    static const char *const bars[] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                       "\u2585", "\u2586", "\u2587", "\u2588"};
    size_t first = values.count > SPARK_NIGHTS ? values.count - SPARK_NIGHTS : 0;
    double low = INFINITY, high = 0;
    for (size_t i = first; i < values.count; i++) {
        low = fmin(low, values.at[i]);
        high = fmax(high, values.at[i]);
    }
    double middle = (low + high) / 2, span = fmax(high - low, 0.1 * middle);
    Buffer b = {.arena = a};
    for (size_t i = first; i < values.count; i++)
        add(&b, isnan(values.at[i])
                    ? "\u00B7"
                    : bars[lround(fmin(7, fmax(0, 3.5 + 7 * (values.at[i] - middle) / span)))]);
    return buffer_text(&b);
}

static void add_trends(Document *doc, const Series *series) {
    Arena *a = doc->arena;
    Strings seen = {0};
    Table *table = NULL;
    EACH (night, series->nights)
        EACH (figure, (*night)->figures) {
            const char *name = format(a, "%s %s", figure->arm, figure->workload);
            if (has_string(seen, name) || !is_usable(*night))
                continue;
            PUSH(a, seen, name);
            Numbers values = {0};
            double latest = NAN;
            EACH (other, series->nights) {
                const Figure *found =
                    is_usable(*other) ? summary_figure(*other, figure->workload, figure->arm) : NULL;
                PUSH(a, values, found ? found->median.value : NAN);
                latest = found ? found->median.value : latest;
            }
            const char *unit =
                figure->lower_is_better ? format(a, "%s, lower is better", figure->unit) : figure->unit;
            if (!table)
                table = doc_table(doc, "lllrrl",
                                  STRINGS("Workload", "Arm", "Unit", "First", "Last sound", "Trend"));
            table_row(doc, table,
                      STRINGS(figure->workload, figure->arm, unit, figure_text(a, figure->median.value),
                              figure_text(a, latest), sparkline(a, values)));
            doc_add(doc, (Block){.kind = CHART,
                                 .label = format(a, "%s (%s)", name, unit),
                                 .text = trend_chart(a, figure, series->nights.at, series->comparisons.at,
                                                     series->nights.count)});
        }
}

static void add_series(Document *doc, const Series *series) {
    Arena *a = doc->arena;
    const Summary *first = series->nights.at[0];
    doc_text(doc, HEADING, "%s on %s%s",
             first->model_label && !equal(first->model_label, first->plan)
                 ? format(a, "%s (%s)", first->plan, first->model_label)
                 : first->plan,
             or_else(first->chip, "an unknown chip"), first->rehearsal ? " (rehearsal)" : "");
    add_trends(doc, series);
    Strings marks = {0};
    for (size_t i = 0; i < series->nights.count; i++)
        if (is_marked(series->comparisons.at, i))
            PUSH(a, marks,
                 format(a, "Change %zu, at %s: %s", marks.count + 1, series->nights.at[i]->name,
                        join(a, difference_lines(a, series->comparisons.at[i]->changed), "; ")));
    doc_lines(doc, BULLETS, marks);
    Table *table = doc_table(doc, "llll", STRINGS("Night", "Verdict", "Outcome", "Detail"));
    for (size_t i = 0; i < series->nights.count; i++) {
        const Comparison *c = series->comparisons.at[i];
        table_row(doc, table,
                  STRINGS(series->nights.at[i]->name, verdict_of(series->nights.at[i]),
                          outcome_names[c->outcome],
                          c->is_anchor ? "the baseline starts here" : headline(a, c)));
    }
}

static Document nights_document(Arena *a, Summaries nights, const Comparison *comparisons) {
    Document doc = {.arena = a, .title = "metalproof history"};
    LIST(Series) all = {0};
    Strings damaged = {0};
    EACH (night, nights) {
        if (night->damage) {
            PUSH(a, damaged, format(a, "%s is damaged: %s", night->name, night->damage));
            continue;
        }
        size_t at = 0;
        while (at < all.count && !same_series(all.at[at].nights.at[0], night))
            at++;
        if (at == all.count)
            PUSH(a, all, (Series){0});
        PUSH(a, all.at[at].nights, night);
        PUSH(a, all.at[at].comparisons, &comparisons[night - nights.at]);
    }
    if (nights.count)
        doc_add(&doc, (Block){.kind = BANNER,
                              .label = outcome_names[comparisons[nights.count - 1].outcome],
                              .text = format(a, "the latest night: %s",
                                             headline(a, &comparisons[nights.count - 1]))});
    doc_text(&doc, TITLE, "History of %zu night%s", nights.count, plural(nights.count));
    if (all.count)
        doc_add(&doc,
                (Block){.kind = CHART,
                        .text = "",
                        .label = "Each point is a night's median, with its 95% interval. A triangle marks a "
                                 "regression, a cross a rejected or noisy night, and a numbered line a "
                                 "change listed below the charts."});
    EACH (series, all)
        add_series(&doc, series);
    doc_lines(&doc, BULLETS, damaged);
    return doc;
}

static const char *history_csv(Arena *a, Summaries nights, const Comparison *comparisons) {
    Buffer b = {.arena = a};
    add(&b, "night,created,chip,model,verdict,outcome,workload,arm,unit,median,low,high\n");
    EACH (night, nights)
        for (size_t i = 0; i == 0 || i < night->figures.count; i++) {
            Figure figure = night->figures.count ? night->figures.at[i] : (Figure){.median = no_estimate};
            add_csv_row(&b, STRINGS(night->name, night->damage ? NULL : utc_time(a, night->began),
                                    night->chip, night->model_label, verdict_of(night),
                                    outcome_names[comparisons[night - nights.at].outcome], figure.workload,
                                    figure.arm, figure.unit, csv_number(a, figure.median.value),
                                    csv_number(a, figure.median.low), csv_number(a, figure.median.high)));
        }
    return b.data;
}

static Json *history_json(Arena *a, Summaries nights, const Comparison *comparisons) {
    Json *root = new_object(a), *list = put_array(root, "nights");
    EACH (night, nights) {
        const Comparison *c = &comparisons[night - nights.at];
        Json *object = put_object(list, NULL);
        put_text(object, "name", night->name);
        put_text(object, "created", night->damage ? NULL : utc_time(a, night->began));
        put_text(object, "verdict", verdict_of(night));
        put_text(object, "chip", night->chip);
        put_text(object, "model", night->model_label);
        put_bool(object, "noisy", night->noisy);
        put_bool(object, "accepted", night->accepted);
        put_bool(object, "in_baseline", c->in_baseline);
        put_pairs(object, "environment", night->environment);
        Json *figures = put_array(object, "figures");
        EACH (figure, night->figures) {
            Json *entry = put_object(figures, NULL);
            put_text(entry, "workload", figure->workload);
            put_text(entry, "arm", figure->arm);
            put_text(entry, "unit", figure->unit);
            put_rounded(entry, "median", figure->median.value, 6);
            put_rounded(entry, "low", figure->median.low, 6);
            put_rounded(entry, "high", figure->median.high, 6);
        }
        put_comparison(a, put_object(object, "comparison"), c);
    }
    return root;
}

Document history_document(Arena *a, Summaries nights, const Comparison *comparisons) {
    Document doc = nights_document(a, nights, comparisons);
    doc.csv = history_csv(a, nights, comparisons);
    doc.json = history_json(a, nights, comparisons);
    return doc;
}
