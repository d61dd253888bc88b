// The report starts with a table of every series' state, worst first. Then each series has a section with its
// open incident, its trends, its past incidents and its recent nights.
#include "history/overview.h"

#include "base/clock.h"
#include "base/csv.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "history/trend.h"
#include "report/comparison.h"
#include "report/csv.h"
#include "report/incident.h"
#include "report/json.h"
#include "report/wording.h"

#include <math.h>
#include <string.h>

enum { SPARK_NIGHTS = 30, LISTED_NIGHTS = 60 };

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
        buffer_add(&b, isnan(values.at[i])
                           ? "\u00B7"
                           : bars[lround(fmin(7, fmax(0, 3.5 + 7 * (values.at[i] - middle) / span)))]);
    return buffer_text(&b);
}

static const char *series_name(Arena *a, const FleetSeries *series) {
    const Summary *s = series->sample;
    const char *model =
        s->model_label && !equal(s->model_label, s->plan) ? format(a, " (%s)", s->model_label) : "";
    return format(a, "%s%s%s%s%s", s->plan, model, s->chip ? " on " : "", or_else(s->chip, ""),
                  s->rehearsal ? " (rehearsal)" : "");
}

static const char *night_state(const Night *night) {
    return night->summary->accepted && night->comparison->outcome == NO_BASELINE
               ? "accepted"
               : outcome_names[night->comparison->outcome];
}

static const char *state_of(const FleetSeries *series) {
    if (series->superseded || series->stale)
        return series->stale ? "stale" : "ended";
    return night_state(&LAST(series->nights));
}

// The night on which the series' present state began: the first night of the open incident, or else the night
// on which it last recovered, or else its first night. For a stale or ended series it is the last night.
static const Summary *state_began(const FleetSeries *series) {
    const Summary *began = series->nights.at[0].summary;
    if (series->stale || series->superseded)
        return LAST(series->nights).summary;
    EACH (night, series->nights)
        began = night->comparison->recovered ? night->summary : began;
    return open_incident(series) ? open_incident(series)->steps.at[0].night : began;
}

static const char *state_cause(Arena *a, const Fleet *fleet, const FleetSeries *series) {
    const Night *last = &LAST(series->nights);
    if (series->stale)
        return format(a, "no night for %.0f days; the last was %s",
                      floor((fleet->now - last->summary->began) / 86400), night_state(last));
    if (last->summary->failure)
        return headline(a, last->comparison);
    if (open_incident(series))
        return incident_cause(a, open_incident(series));
    return last->comparison->outcome == DIPPED ? headline(a, last->comparison) : NULL;
}

typedef struct {
    int status;
    const char *name, *state, *since, *cause, *last_night, *link;
} StateRow;
typedef LIST(StateRow) StateRows;

static StateRows state_rows(Arena *a, const Fleet *fleet) {
    StateRows rows = {0};
    EACH (series, fleet->series) {
        const History *history = series->history;
        const Incident *incident = series->stale ? NULL : open_incident(series);
        const IncidentStep *step = incident ? incident_main_step(incident) : NULL;
        const char *cause = state_cause(a, fleet, series);
        if (series->superseded ||
            (!series->stale && !series->status && LAST(series->nights).comparison->outcome != DIPPED))
            cause = NULL;
        else if (step && !step->reason)
            cause = format(a, "%s in speed; %s", change_text(a, step->size), cause);
        else if (step && step->culprit)
            cause = format(a, "%s; %s", describe(a, step->reason), cause);
        PUSH(a, rows,
             (StateRow){
                 series->status, format(a, "%s: %s", history->name, series_name(a, series)), state_of(series),
                 night_date(a, state_began(series)), cause, night_date(a, LAST(series->nights).summary),
                 history->has_page ? url_encoded(a, path_join(a, history->link, HISTORY_PAGE)) : NULL});
    }
    for (const History *history = fleet->histories; history < fleet->histories + fleet->count; history++) {
        const Summary *last = history->nights.count ? &LAST(history->nights) : NULL;
        if (!last || last->damage)
            PUSH(a, rows,
                 (StateRow){.status = STATUS_INCONCLUSIVE,
                            .name = history->name,
                            .state = last ? "damaged" : "stale",
                            .cause = last ? "the last night can't be opened" : "the history has no nights"});
    }
    return rows;
}

const char *fleet_alarm(Arena *a, const Fleet *fleet, const char **state) {
    StateRows rows = state_rows(a, fleet);
    Strings bad = {0};
    for (size_t i = 0; i < COUNT(statuses_worst_first); i++)
        EACH (row, rows)
            if (row->status && row->status == statuses_worst_first[i]) {
                *state = bad.count ? *state : row->state;
                PUSH(
                    a, bad,
                    format(a, "%s is %s: %s", row->name, row->state, or_else(row->cause, "see its history")));
            }
    return bad.count > 1 ? format(a, "%s; and %zu more need%s attention", bad.at[0], bad.count - 1,
                                  bad.count == 2 ? "s" : "")
           : bad.count   ? bad.at[0]
                         : NULL;
}

static void add_states(Document *doc, const Fleet *fleet) {
    Arena *a = doc->arena;
    StateRows rows = state_rows(a, fleet);
    size_t bad = 0;
    EACH (row, rows)
        bad += row->status != STATUS_OK;
    doc_text(doc, TITLE, "%zu of %zu need%s attention", bad, rows.count, bad == 1 ? "s" : "");
    Table *table =
        doc_table(doc, "llrlr", STRINGS("Machine and series", "State", "Since", "Cause", "Last night"));
    Pairs said = {0};
    for (size_t i = 0; i < COUNT(statuses_worst_first); i++)
        EACH (row, rows) {
            if (row->status != statuses_worst_first[i])
                continue;
            const char *first = row->cause ? pair_value(said, row->cause) : NULL;
            if (row->cause && !first)
                PUSH(a, said, (Pair){row->cause, row->name});
            table_row(doc, table,
                      STRINGS(row->name, row->state, row->since,
                              first ? format(a, "as for %.*s", (int)strcspn(first, ":"), first) : row->cause,
                              row->last_night));
            LAST(table->rows).link = row->link;
        }
}

// Tells the user how to delete a series that has only ever failed. If its request was mistyped, it will never
// be run again, so no later night can clear the failure.
static void add_how_to_drop(Document *doc, const FleetSeries *series) {
    Arena *a = doc->arena;
    Strings paths = {0};
    EACH (night, series->nights)
        PUSH(a, paths, night->summary->path);
    if (series->sample->failure && series->status != STATUS_OK)
        doc_text(doc, PARAGRAPH,
                 "%s has never been measured. If it was a mistake, drop the series: rm -r -- %s",
                 series->sample->plan, shell_line(a, paths));
}

// The speeds that are watched for regressions (the unlocked guest's and the host's), such as
// "pp512 4786.70 tokens/s (host 4871.99)".
static const char *speeds_of(Arena *a, const Summary *night) {
    Strings speeds = {0};
    EACH (figure, night->figures) {
        const Figure *host = summary_figure(night, figure->workload, role_names[HOST]);
        if (figure->role != UNLOCKED &&
            (figure != host || summary_figure(night, figure->workload, role_names[UNLOCKED])))
            continue;
        PUSH(a, speeds,
             format(a, "%s %s %s%s", figure->workload, figure_text(a, figure->median.value), figure->unit,
                    figure == host ? " on the host"
                    : host         ? format(a, " (host %s)", figure_text(a, host->median.value))
                                   : ""));
    }
    return speeds.count ? join(a, speeds, "; ") : NULL;
}

// Returns the last night that was measured and not rejected, or the last night of all if there is no such
// night.
static const Night *latest_sound(const FleetSeries *series) {
    const Night *latest = &LAST(series->nights);
    EACH (night, series->nights)
        latest = is_usable(night->summary) ? night : latest;
    return latest;
}

static const char *fact_of(const Summary *night, FactKind kind) {
    EACH (fact, night->environment)
        if (fact->kind == kind)
            return fact->value;
    return NULL;
}

static const char *systems_of(Arena *a, const Summary *night) {
    return format(a, "%s, guest %s", or_else(fact_of(night, FACT_HOST_OS), "unknown"),
                  or_else(fact_of(night, FACT_GUEST_OS), "unknown"));
}

// Adds a paragraph with the series' OS versions and latest speeds. If those speeds are not from the last
// night, it also gives their date and the OS versions of that date.
static void add_machine(Document *doc, const FleetSeries *series) {
    Arena *a = doc->arena;
    const Night *night = latest_sound(series);
    double fall = night->comparison->smallest_fall;
    if (series->sample->failure)
        return;
    if (!is_usable(night->summary)) {
        doc_text(doc, PARAGRAPH, "Host %s. No night has speeds that count.", systems_of(a, series->sample));
        return;
    }
    doc_text(
        doc, PARAGRAPH, "Host %s. %s: %s.%s", systems_of(a, series->sample),
        night == &LAST(series->nights)
            ? "Latest unlocked speeds"
            : format(a,
                     "The last night has no speeds that count. On %s, with host %s, the unlocked speeds were",
                     night_date(a, night->summary), systems_of(a, night->summary)),
        or_else(speeds_of(a, night->summary), "none"),
        fall > 0 ? format(a, " The smallest slowdown that this series can detect is %.0f%%.", 100 * fall)
                 : "");
}

// Whether the night holds the final state of its incident, because it ended the incident or is the latest.
static bool closes_incident(const FleetSeries *series, const Night *night) {
    return night->comparison->incident && (night->comparison->recovered || night == &LAST(series->nights));
}

// Adds a section for each incident that has ended, newest first.
static void add_past_incidents(Document *doc, const FleetSeries *series) {
    for (size_t i = series->nights.count; i-- > 0;) {
        const Incident *incident = series->nights.at[i].comparison->incident;
        if (!closes_incident(series, &series->nights.at[i]) || !incident->end)
            continue;
        doc_text(doc, HEADING, "Past incident: %s, %s", series->history->name,
                 series_name(doc->arena, series));
        doc_lines(doc, BULLETS, incident_lines(doc->arena, incident, false));
    }
}

static void add_trend_row(Document *doc, Table *table, const FleetSeries *series, const Figure *figure) {
    Arena *a = doc->arena;
    Numbers values = {0};
    double latest = NAN;
    EACH (night, series->nights) {
        const Figure *found =
            is_usable(night->summary) ? summary_figure(night->summary, figure->workload, figure->arm) : NULL;
        PUSH(a, values, found ? found->median.value : NAN);
        latest = found ? found->median.value : latest;
    }
    table_row(doc, table,
              STRINGS(figure->workload, figure->arm, figure_text(a, figure->median.value),
                      figure_text(a, latest), sparkline(a, values)));
}

static void add_trends(Document *doc, const FleetSeries *series) {
    Arena *a = doc->arena;
    LIST(const Figure *) figures = {0};
    Strings seen = {0};
    EACH (night, series->nights)
        EACH (figure, night->summary->figures) {
            if (!is_usable(night->summary))
                continue;
            if (!has_string(seen, figure->workload)) {
                PUSH(a, seen, figure->workload);
                add_trend_chart(doc, series, figure);
            }
            bool listed = false;
            EACH (other, figures)
                listed |= equal((*other)->workload, figure->workload) && equal((*other)->arm, figure->arm);
            if (!listed)
                PUSH(a, figures, figure);
        }
    Table *table = figures.count
                       ? doc_table(doc, "llrrl", STRINGS("Workload", "Set-up", "First", "Latest", "Trend"))
                       : NULL;
    EACH (figure, figures)
        add_trend_row(doc, table, series, *figure);
}

// With several histories (`in_fleet`), the section stops after the trends. Each machine's own page has the
// rest.
static void add_series(Document *doc, const FleetSeries *series, bool in_fleet) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "%s: %s", series->history->name, series_name(a, series));
    if (open_incident(series))
        doc_lines(doc, BULLETS, incident_lines(a, open_incident(series), true));
    add_machine(doc, series);
    add_trends(doc, series);
    if (in_fleet)
        return;
    Strings changes = {0};
    EACH (night, series->nights)
        if (night->comparison->changed.count)
            PUSH(a, changes,
                 format(a, "Change %zu, at %s: %s", changes.count + 1, night_date(a, night->summary),
                        join(a, difference_lines(a, night->comparison->changed), "; ")));
    doc_lines(doc, BULLETS, changes);
    add_past_incidents(doc, series);
    doc_text(doc, HEADING, "Nights of %s: %s", series->history->name, series->sample->plan);

    size_t first = series->nights.count > LISTED_NIGHTS ? series->nights.count - LISTED_NIGHTS : 0;
    if (first)
        doc_text(doc, PARAGRAPH, "The last %d of %zu nights; --format csv has them all.", LISTED_NIGHTS,
                 series->nights.count);
    Table *table = doc_table(doc, "lll", STRINGS("Night", "Outcome", "Verdict and detail"));
    for (const Night *night = series->nights.at + first; night <= &LAST(series->nights); night++) {
        const Comparison *c = night->comparison;
        table_row(doc, table,
                  STRINGS(night->summary->failure ? night_date(a, night->summary) : night->summary->name,
                          night_state(night),
                          format(a, "%s; %s", verdict_word(night->summary),
                                 c->is_anchor && !c->status ? "the baseline starts here"
                                                            : night_outcome_words(a, c))));
        LAST(table->rows).link = night_link(a, series->history, night->summary);
    }
}

static void put_night(Arena *a, Json *object, const History *history, Night night) {
    const Summary *s = night.summary;
    put_text(object, "name", s->name);
    put_text(object, "machine", history->name);
    put_text(object, "created", s->damage ? NULL : utc_time(a, s->began));
    put_text(object, "verdict", verdict_word(s));
    put_text(object, "chip", s->chip);
    put_text(object, "model", s->model_label);
    put_bool(object, "noisy", s->noisy);
    put_answers(object, s->works, s->speeds);
    put_bool(object, "accepted", s->accepted);
    put_bool(object, "in_baseline", night.comparison->in_baseline);
    put_text(object, "request", s->asked.request);
    Json *environment = put_object(object, "environment");
    EACH (fact, s->environment)
        put_text(environment, fact->name, fact->value);
    Json *figures = put_array(object, "figures");
    EACH (figure, s->figures) {
        Json *entry = put_object(figures, NULL);
        put_text(entry, "workload", figure->workload);
        put_text(entry, "arm", figure->arm);
        put_text(entry, "unit", figure->unit);
        put_rounded(entry, "median", figure->median.value, 6);
        put_rounded(entry, "low", figure->median.low, 6);
        put_rounded(entry, "high", figure->median.high, 6);
    }
    put_comparison(a, put_object(object, "comparison"), night.comparison);
}

static void add_csv_night(RunsCsv *csv, const History *history, Night night) {
    Arena *a = csv->text.arena;
    const Summary *s = night.summary;
    for (size_t i = 0; i == 0 || i < s->figures.count; i++) {
        Figure figure = s->figures.count ? s->figures.at[i] : (Figure){.median = no_estimate};
        runs_csv_add(csv,
                     STRINGS(s->name, s->damage ? NULL : utc_time(a, s->began), s->chip, s->model_label,
                             verdict_word(s), outcome_names[night.comparison->outcome], figure.workload,
                             figure.arm, figure.unit, csv_number(a, figure.median.value),
                             csv_number(a, figure.median.low), csv_number(a, figure.median.high),
                             history->name),
                     s->origin);
    }
}

static void put_series(Arena *a, Json *object, const Fleet *fleet, const FleetSeries *series) {
    put_text(object, "machine", series->history->name);
    put_text(object, "name", series_name(a, series));
    put_text(object, "state", state_of(series));
    put_text(object, "since", utc_time(a, state_began(series)->began));
    put_text(object, "cause", state_cause(a, fleet, series));
    put_text(object, "last_night", LAST(series->nights).summary->name);
    put_number(object, "exit", series->status);
    put_text(object, "chip", series->sample->chip);
    put_text(object, "host_os", fact_of(series->sample, FACT_HOST_OS));
    put_text(object, "guest_os", fact_of(series->sample, FACT_GUEST_OS));
    const Summary *sound = latest_sound(series)->summary;
    put_text(object, "latest_speeds", is_usable(sound) ? speeds_of(a, sound) : NULL);
    put_text(object, "latest_speeds_night", is_usable(sound) ? sound->name : NULL);
    Json *incidents = put_array(object, "incidents");
    EACH (night, series->nights)
        if (closes_incident(series, night))
            put_incident(a, put_object(incidents, NULL), night->comparison->incident);
}

void add_history_data(Document *doc, const Fleet *fleet) {
    Arena *a = doc->arena;
    Json *root = new_object(a), *states = put_array(root, "series"), *nights = put_array(root, "nights");
    RunsCsv csv = runs_csv_begin(
        a, "night,created,chip,model,verdict,outcome,workload,arm,unit,median,low,high,machine");
    EACH (series, fleet->series)
        put_series(a, put_object(states, NULL), fleet, series);
    for (const History *history = fleet->histories; history < fleet->histories + fleet->count; history++)
        for (size_t i = 0; i < history->nights.count; i++) {
            Night night = {.summary = &history->nights.at[i], .comparison = &history->comparisons[i]};
            Arena scratch = {0};
            Json *object = new_object(&scratch);
            put_night(&scratch, object, history, night);
            put_printed(nights, NULL, object);
            arena_free(&scratch);
            add_csv_night(&csv, history, night);
        }
    doc->json = root;
    doc->csv = csv.text.data;
}

Document history_document(Arena *a, const Fleet *fleet) {
    Document doc = {.arena = a, .title = HISTORY_TITLE};
    Strings damaged = {0};
    for (const History *history = fleet->histories; history < fleet->histories + fleet->count; history++)
        EACH (night, history->nights)
            if (night->damage)
                PUSH(a, damaged, format(a, "%s is damaged: %s", night->name, night->damage));
    add_states(&doc, fleet);
    EACH (series, fleet->series)
        add_how_to_drop(&doc, series);
    doc_lines(&doc, BULLETS, damaged);
    for (size_t i = 0; i < COUNT(statuses_worst_first); i++)
        EACH (series, fleet->series)
            if (series->status == statuses_worst_first[i])
                add_series(&doc, series, fleet->count > 1);
    return doc;
}
