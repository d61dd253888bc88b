#include "report/comparison.h"

#include "report/report.h"

#include <math.h>

static const char *remark(Arena *a, const Change *change) {
    if (!change->decides)
        return "reported only";
    return change->more_rounds > 0
               ? format(a, "about %d more round%s", change->more_rounds, plural((size_t)change->more_rounds))
           : change->more_rounds ? "too near the line"
                                 : "";
}

void add_comparison(Document *doc, const Comparison *c) {
    Arena *a = doc->arena;
    doc_add(doc, (Block){.kind = BANNER, .label = outcome_names[c->outcome], .text = c->headline});
    if (!c->changes.count && !c->changed.count)
        return;
    doc_text(doc, HEADING,
             c->changed.count ? "What changed, against %s" : "Nothing on record changed, against %s",
             c->against);
    doc_lines(doc, BULLETS, c->changed);
    bool remarks = false;
    EACH (change, c->changes)
        remarks |= *remark(a, change) != '\0';
    Strings header = STRINGS("Workload", "Arm", c->against_published ? "Published" : "Before", "Now",
                             "Change", "Interval", "Outcome", "Remark");
    header.count -= !remarks;
    Table *table = c->changes.count ? doc_table(doc, "llrrrrll", header) : NULL;
    EACH (change, c->changes) {
        const char *(*show)(Arena *, double) = equal(change->arm, SPEEDUP) ? ratio_text : figure_text;
        Strings cells =
            STRINGS(change->workload, change->arm, show(a, change->before), show(a, change->now),
                    change_text(a, change->ratio.value),
                    range_text(a, change_text(a, change->ratio.low), change_text(a, change->ratio.high)),
                    outcome_names[change->outcome], remark(a, change));
        cells.count = header.count;
        table_row(doc, table, cells);
    }
    doc_lines(doc, BULLETS, c->notes);
}

void put_comparison(Json *object, const Comparison *c) {
    put_text(object, "outcome", outcome_names[c->outcome]);
    put_text(object, "detail", c->headline);
    put_text(object, "against", c->against);
    put_strings(object, "changed", c->changed);
    Json *figures = put_array(object, "figures");
    EACH (change, c->changes) {
        Json *figure = put_object(figures, NULL);
        put_text(figure, "workload", change->workload);
        put_text(figure, "arm", change->arm);
        put_rounded(figure, "before", change->before, 6);
        put_rounded(figure, "now", change->now, 6);
        put_estimate(figure, "change", change->ratio);
        put_text(figure, "outcome", outcome_names[change->outcome]);
        put_bool(figure, "decides", change->decides);
        put_number(figure, "more_rounds", change->more_rounds > 0 ? (double)change->more_rounds : NAN);
    }
}
