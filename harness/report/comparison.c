#include "report/comparison.h"

#include "base/csv.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "report/csv.h"
#include "report/estimate.h"
#include "report/incident.h"
#include "report/wording.h"

#include <math.h>
#include <string.h>

static const char *settling(Arena *a, const Comparison *c) {
    int most = 0;
    EACH (change, c->changes) {
        if (!change->decides || change->outcome != INCONCLUSIVE)
            continue;
        if (change->more_rounds < 0)
            return "; a figure is too near its limit for more rounds to settle it";
        most = change->more_rounds > most ? change->more_rounds : most;
    }
    return most ? format(a, "; about %d more round%s would settle it", most, plural((size_t)most)) : "";
}

const char *headline(Arena *a, const Comparison *c) {
    enum { MOST_NAMED = 3 };
    if (c->reason)
        return describe(a, c->reason);
    if (c->outcome == UNCHANGED)
        return "no speed fell";
    if (c->outcome == REPRODUCED)
        return "every figure is within 10% of the published one";
    Strings named = {0};
    size_t all = 0;
    EACH (change, c->changes)
        if (change->decides && change->outcome == c->outcome && ++all <= MOST_NAMED)
            PUSH(a, named,
                 format(a, "%s %s %s%s", change->arm, change->workload,
                        or_else(change_text(a, change->ratio.value), "not run"),
                        (change->now - change->before) * (change->ratio.value - 1) < 0 ? " in speed" : ""));
    return format(a, "%s%s%s", join(a, named, ", "),
                  all > MOST_NAMED ? format(a, " and %zu more", all - MOST_NAMED) : "",
                  c->outcome == INCONCLUSIVE ? settling(a, c) : "");
}

static const char *against_words(Arena *a, const Comparison *c) {
    if (c->kind == AGAINST_PUBLISHED)
        return c->against ? format(a, "the published figures (%s)", c->against) : "the published figures";
    if (c->nights)
        return format(a, "%zu night%s since %s", c->nights, plural(c->nights), c->against);
    return or_else(c->against, "the history");
}

const char *night_outcome_words(Arena *a, const Comparison *c) {
    double rough = c->turned_rough && !c->status ? c->turned_rough->numbers[0] : 0;
    return format(
        a, "%s%s%s", headline(a, c),
        c->is_too_noisy && !c->status ? "; but this series is too noisy to judge a slowdown of less than 50%"
                                      : "",
        rough > 0 ? format(a, "; the speeds have been rough for %.0f night%s", rough, plural((size_t)rough))
                  : "");
}

const char *night_headline(Arena *a, const Comparison *c) {
    if (!c->incident)
        return night_outcome_words(a, c);
    const char *since = night_date(a, c->incident->steps.at[0].night);
    const IncidentStep *step = incident_main_step(c->incident);
    bool is_same_reason = step->reason && c->reason && step->reason->reason == c->reason->reason;
    if (c->recovered)
        return format(a, "%s; the incident that began on %s is over", night_outcome_words(a, c), since);
    // incident_meaning describes the incident's main step, so it is given only if this night has the same
    // outcome as that step.
    const char *meaning = step->outcome == c->outcome ? incident_meaning(a, c->incident) : NULL;
    bool has_stopped =
        meaning && step->culprit && is_same_reason && among(step->night->failed_check, "shim capabilities");
    const char *cause = step->culprit    ? format(a, ", when the %s went from %s to %s", step->culprit->what,
                                                  step->culprit->before, step->culprit->now)
                        : is_same_reason ? ""
                                         : format(a, " (%s)", incident_cause(a, c->incident));
    return format(a, "%s. This began on %s%s%s%s",
                  has_stopped ? "the shim has stopped working" : headline(a, c), since, cause,
                  meaning ? ". " : "", or_else(meaning, ""));
}

static const char *remark(Arena *a, const Change *change) {
    if (!change->decides)
        return "";
    return change->more_rounds > 0
               ? format(a, "about %d more round%s", change->more_rounds, plural((size_t)change->more_rounds))
           : change->more_rounds ? "too near its limit"
                                 : "";
}

static void add_figures(Document *doc, const Comparison *c) {
    Arena *a = doc->arena;
    bool remarks = false, all_decide = true;
    EACH (change, c->changes) {
        remarks |= *remark(a, change) != '\0';
        all_decide &= change->decides;
    }
    Strings header = STRINGS("Workload", "Set-up", c->kind == AGAINST_PUBLISHED ? "Published" : "Before",
                             "Now", "Change", "Interval", "Outcome", "Remark");
    header.count -= !remarks;
    Table *table = c->changes.count ? doc_table(doc, "llrrrrll", header) : NULL;
    EACH (change, c->changes) {
        const char *(*show)(Arena *, double) = equal(change->arm, SPEEDUP) ? ratio_text : figure_text;
        Strings cells = STRINGS(
            change->workload, change->arm, show(a, change->before), show(a, change->now),
            change_text(a, change->ratio.value),
            range_text(a, change_text(a, change->ratio.low), change_text(a, change->ratio.high)),
            format(a, change->decides ? "%s" : "(%s)", outcome_names[change->outcome]), remark(a, change));
        cells.count = header.count;
        table_row(doc, table, cells);
    }
    if (!all_decide)
        doc_text(doc, PARAGRAPH, "An outcome in brackets does not affect the exit code.");
}

void add_falls(Document *doc, const Comparison *c) {
    Comparison falls = *c;
    memset(&falls.changes, 0, sizeof falls.changes);
    EACH (change, c->changes)
        if (change->decides && (change->outcome == REGRESSED || change->outcome == DIPPED))
            PUSH(doc->arena, falls.changes, *change);
    add_figures(doc, &falls);
    Findings notes = {0};
    EACH (note, c->notes)
        if ((*note)->reason != HOW_TO_ACCEPT && (*note)->reason != SMALLEST_FALL)
            PUSH(doc->arena, notes, *note);
    doc_lines(doc, BULLETS, describe_all(doc->arena, notes));
}

void add_changes(Document *doc, const Comparison *c) {
    Arena *a = doc->arena;
    if (c->kind == AGAINST_HISTORY && c->changed.count)
        doc_text(doc, HEADING, "What changed since the night before");
    else if (c->kind != AGAINST_HISTORY && (c->changes.count || c->changed.count))
        doc_text(doc, HEADING,
                 c->changed.count               ? "What changed, against %s"
                 : c->outcome == NOT_COMPARABLE ? "Against %s"
                                                : "Nothing on record changed, against %s",
                 against_words(a, c));
    doc_lines(doc, BULLETS, difference_lines(a, c->changed));
    if (c->kind == AGAINST_HISTORY && c->changes.count)
        doc_text(doc, HEADING, "Against %s", against_words(a, c));
    add_figures(doc, c);
    doc_lines(doc, BULLETS, describe_all(a, c->notes));
}

void add_comparison(Document *doc, const Comparison *c, const char *text) {
    doc_banner(doc, outcome_names[c->outcome], text);
    if (c->incident)
        doc_lines(doc, BULLETS, incident_lines(doc->arena, c->incident, false));
    add_changes(doc, c);
}

void put_comparison(Arena *a, Json *object, const Comparison *c) {
    put_text(object, "outcome", outcome_names[c->outcome]);
    put_text(object, "detail", headline(a, c));
    put_text(object, "against", against_words(a, c));
    put_strings(object, "changed", difference_lines(a, c->changed));
    if (c->kind == AGAINST_HISTORY) {
        put_number(object, "exit", c->status);
        put_rounded(object, "smallest_fall", c->smallest_fall > 0 ? c->smallest_fall : NAN, 4);
    }
    if (c->incident)
        put_incident(a, put_object(object, "incident"), c->incident);
    Json *figures = put_array(object, "figures");
    EACH (change, c->changes) {
        Json *figure = put_object(figures, NULL);
        put_text(figure, "workload", change->workload);
        put_text(figure, "arm", change->arm);
        put_rounded(figure, "before", change->before, 6);
        put_rounded(figure, "now", change->now, 6);
        put_estimate(figure, "change", "ratio", change->ratio);
        put_text(figure, "outcome", outcome_names[change->outcome]);
        put_bool(figure, "decides", change->decides);
        put_number(figure, "more_rounds", change->more_rounds > 0 ? (double)change->more_rounds : NAN);
    }
}

const char *comparison_csv(Arena *a, const Comparison *c, Pairs origin) {
    RunsCsv csv = runs_csv_begin(a, "workload,arm,before,now,ratio,low,high,outcome");
    EACH (change, c->changes)
        runs_csv_add(&csv,
                     STRINGS(change->workload, change->arm, csv_number(a, change->before),
                             csv_number(a, change->now), csv_number(a, change->ratio.value),
                             csv_number(a, change->ratio.low), csv_number(a, change->ratio.high),
                             outcome_names[change->outcome]),
                     origin);
    return csv.text.data;
}
