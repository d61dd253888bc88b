#include "report/table.h"

#include "base/csv.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "report/chart.h"
#include "report/csv.h"
#include "report/estimate.h"
#include "report/wording.h"

#include <math.h>

static bool differs_among(TableEntries entries, const Pair *trait) {
    EACH (entry, entries)
        if (!entry->summary->failure && !equal(pair_value(entry->summary->traits, trait->key), trait->value))
            return true;
    return false;
}

// An import has no plan, so only the settings that the benchmark printed can tell it from another run.
static void add_reported_differences(Arena *a, TableEntries entries, const Summary *summary, Strings *words) {
    EACH (setting, summary->reported) {
        bool differs = false;
        EACH (entry, entries) {
            const Fact *other = fact_named(entry->summary->reported, setting->name);
            differs |= other && (summary->imported || entry->summary->imported) &&
                       !equal(other->value, setting->value);
        }
        if (differs)
            PUSH(a, *words, format(a, "%s %s", setting->name, setting->value));
    }
}

static const char *traits_text(Arena *a, TableEntries entries, const Summary *summary, bool differing) {
    Strings words = {0};
    EACH (trait, summary->traits)
        if (differs_among(entries, trait) == differing && !has_string(words, trait->value))
            PUSH(a, words, trait->value);
    if (differing)
        add_reported_differences(a, entries, summary, &words);
    return join(a, words, ", ");
}

// If two runs have the same traits, their labels also get their bundles' names.
Strings labels_of(Arena *a, TableEntries entries) {
    Strings traits = {0}, labels = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const Summary *s = entries.at[i].summary;
        PUSH(a, traits, s->failure ? s->plan : traits_text(a, entries, s, true));
    }
    for (size_t i = 0; i < entries.count; i++) {
        size_t alike = 0;
        EACH (other, traits)
            alike += equal(*other, traits.at[i]);
        const char *name = entries.at[i].summary->name;
        PUSH(a, labels,
             !*traits.at[i] ? name
             : alike > 1    ? format(a, "%s (%s)", traits.at[i], name)
                            : traits.at[i]);
    }
    return labels;
}

// Returns the run's figure, or NULL for a rejected run, whose speeds do not count.
static const Figure *result_of(const Summary *summary, const char *workload, const char *arm) {
    return summary->verdict == REJECTED ? NULL : summary_figure(summary, workload, arm);
}

static Estimate median_of(const Summary *summary, const char *workload, const char *arm) {
    const Figure *figure = result_of(summary, workload, arm);
    return figure ? figure->median : no_estimate;
}

static Estimate share_of_host(const Summary *summary, const char *workload) {
    const Figure *figure = result_of(summary, workload, role_names[UNLOCKED]);
    return figure ? figure->over_host : no_estimate;
}

static bool has_workload(const Summary *summary, const char *workload) {
    EACH (figure, summary->figures)
        if (equal(figure->workload, workload) && summary->verdict != REJECTED)
            return true;
    return false;
}

// The unlocked speed of `s` relative to `first`, the first run that has the workload. Above 1 is faster.
static double over_first(const Summary *s, const Summary *first, const Figure *figure) {
    double ratio = median_of(s, figure->workload, role_names[UNLOCKED]).value /
                   median_of(first, figure->workload, role_names[UNLOCKED]).value;
    return figure->lower_is_better ? 1 / ratio : ratio;
}

// Adds a row from (heading, text) pairs. If *table is NULL, first creates the table with those headings.
// Columns are right-aligned, except the first and "Verdict".
static void add_cells(Document *doc, Table **table, Pairs cells, const char *link) {
    Strings header = {0}, row = {0};
    Buffer align = {.arena = doc->arena};
    EACH (cell, cells) {
        PUSH(doc->arena, header, cell->key);
        PUSH(doc->arena, row, cell->value);
        buffer_add(&align, cell == cells.at || equal(cell->key, "Verdict") ? "l" : "r");
    }
    if (!*table)
        *table = doc_table(doc, buffer_text(&align), header);
    table_row(doc, *table, row);
    LAST((*table)->rows).link = link;
}

static void add_ratios(Arena *a, Pairs *cells, const Summary *s, const char *workload) {
    Estimate speedup = median_of(s, workload, SPEEDUP), share = share_of_host(s, workload);
    PUSH(a, *cells, (Pair){"Speed-up", ratio_text(a, speedup.value)});
    PUSH(a, *cells, (Pair){"95%", short_interval(a, speedup, 1)});
    PUSH(a, *cells, (Pair){"Of host", percent_text(a, share.value)});
    PUSH(a, *cells, (Pair){"95%", short_interval(a, share, 100)});
}

// `owner` is the first run that has the workload.
static void add_workload(Document *doc, TableEntries entries, Strings labels, const Summary *owner,
                         const Figure *figure) {
    Arena *a = doc->arena;
    const char *workload = figure->workload;
    BarGroups bars = {0};
    // If a run has no unlocked VM, the table shows every arm's speed instead of the ratios.
    static const char *const headings[] = {"Stock", "Unlocked", "Host"};
    bool all_unlocked = true;
    EACH (entry, entries)
        all_unlocked &= !has_workload(entry->summary, workload) ||
                        result_of(entry->summary, workload, role_names[UNLOCKED]);
    doc_text(doc, HEADING, "%s, %s%s", workload, all_unlocked ? "unlocked" : figure->unit,
             figure->lower_is_better ? " (lower is better)" : "");
    bool models_differ = false;
    EACH (entry, entries)
        models_differ |= has_workload(entry->summary, workload) &&
                         !equal(entry->summary->model_sha256, owner->model_sha256);
    Table *table = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const Summary *s = entries.at[i].summary;
        if (!has_workload(s, workload))
            continue;
        BarGroup group = {.label = labels.at[i]};
        Pairs cells = {0};
        PUSH(a, cells, (Pair){"Run", labels.at[i]});
        for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
            group.arms[role] = median_of(s, workload, role_names[role]);
            if (role == UNLOCKED || !all_unlocked)
                PUSH(a, cells,
                     (Pair){all_unlocked ? figure->unit : headings[role],
                            figure_text(a, group.arms[role].value)});
        }
        PUSH(a, bars, group);
        if (models_differ && all_unlocked)
            PUSH(a, cells, (Pair){"Of first", ratio_text(a, over_first(s, owner, figure))});
        if (all_unlocked)
            add_ratios(a, &cells, s, workload);
        PUSH(a, cells, (Pair){"Verdict", verdict_word(s)});
        add_cells(doc, &table, cells, entries.at[i].link);
    }
    doc_add(doc,
            (Block){.kind = CHART,
                    .label = format(
                        a, "%s in %s: stock, unlocked and host, from top to bottom, with 95%% intervals.",
                        workload, figure->unit),
                    .text = runs_chart(a, bars, workload)});
}

static const char *size_cell(Arena *a, double bytes) {
    return bytes > 0 ? human_size(a, bytes) : NULL;
}

static void add_memory(Document *doc, TableEntries entries, Strings labels) {
    Arena *a = doc->arena;
    Table *table = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const Summary *s = entries.at[i].summary;
        if (!(s->model_size > 0) || s->verdict == REJECTED)
            continue;
        if (!table)
            doc_text(doc, HEADING, "Memory");
        Pair cells[] = {{"Run", labels.at[i]},
                        {"Size", size_cell(a, s->model_size)},
                        {"Context", s->memory.context ? format(a, "%d", s->memory.context) : "short"},
                        {"Needs", size_cell(a, s->memory.needed)},
                        {"Smallest VM", size_cell(a, s->memory.smallest_vm)},
                        {"VM used", size_cell(a, s->memory.most_used)}};
        add_cells(doc, &table, (Pairs){.at = cells, .count = COUNT(cells)}, entries.at[i].link);
    }
}

static void add_kernels(Document *doc, TableEntries entries, Strings labels) {
    Table *table = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const Summary *s = entries.at[i].summary;
        const char *counts = kernels_text(doc->arena, s->kernels);
        if (!counts)
            continue;
        if (!table) {
            doc_text(doc, HEADING, "Kernels");
            table = doc_table(doc, "lll", STRINGS("Run", "Kernels", "Verdict"));
        }
        table_row(doc, table, STRINGS(labels.at[i], counts, verdict_word(s)));
        LAST(table->rows).link = entries.at[i].link;
    }
}

static void add_causes(Document *doc, TableEntries entries, Strings labels) {
    Pairs said = {0};
    Table *table = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const Summary *s = entries.at[i].summary;
        if (s->verdict == CERTIFIED || s->verdict == REHEARSAL)
            continue;
        const char *why = or_else(s->failure, describe(doc->arena, s->cause)), *first = pair_value(said, why);
        PUSH(doc->arena, said, (Pair){why, or_else(first, labels.at[i])});
        if (!table) {
            doc_text(doc, HEADING, "Not certified");
            table = doc_table(doc, "lll", STRINGS("Run", "Verdict", "Why"));
        }
        table_row(
            doc, table,
            STRINGS(labels.at[i], verdict_word(s), first ? format(doc->arena, "as for %s", first) : why));
        LAST(table->rows).link = entries.at[i].link;
    }
}

void add_side_by_side_runs(Document *doc, TableEntries entries) {
    Arena *a = doc->arena;
    Strings labels = labels_of(a, entries), seen = {0};
    const char *shared = "";
    EACH (entry, entries)
        shared = entry->summary->failure ? shared : traits_text(a, entries, entry->summary, false);
    if (*shared)
        doc_text(doc, PARAGRAPH, "In common: %s.", shared);
    EACH (entry, entries)
        EACH (figure, entry->summary->figures)
            if (!has_string(seen, figure->workload) && has_workload(entry->summary, figure->workload)) {
                PUSH(a, seen, figure->workload);
                add_workload(doc, entries, labels, entry->summary, figure);
            }
    add_memory(doc, entries, labels);
    add_kernels(doc, entries, labels);
    add_causes(doc, entries, labels);
}

static void add_data(Json *workloads, RunsCsv *csv, TableEntries entries, const Summary *s, const char *label,
                     const Figure *figure) {
    Arena *a = csv->text.arena;
    Json *object = put_object(workloads, NULL);
    Strings row = {0};
    push_all(a, &row, STRINGS(s->name, label, verdict_word(s), figure->workload, figure->unit));
    put_text(object, "name", figure->workload);
    put_text(object, "unit", figure->unit);
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        double median = median_of(s, figure->workload, role_names[role]).value;
        put_rounded(object, role_names[role], median, 6);
        PUSH(a, row, csv_number(a, median));
    }
    Estimate speedup = median_of(s, figure->workload, SPEEDUP), share = share_of_host(s, figure->workload);
    put_estimate(object, "speedup", "ratio", speedup);
    put_estimate(object, "of_host", "ratio", share);
    const double ratios[] = {speedup.value, speedup.low, speedup.high, share.value, share.low, share.high};
    for (size_t i = 0; i < COUNT(ratios); i++)
        PUSH(a, row, csv_number(a, round(1e6 * ratios[i]) / 1e6));
    const TableEntry *first = entries.at;
    while (first->summary != s && !has_workload(first->summary, figure->workload))
        first++;
    double relative = over_first(s, first->summary, figure);
    put_rounded(object, "of_first", relative, 6);
    push_all(a, &row,
             STRINGS(kernels_text(a, s->kernels), csv_number(a, s->model_size > 0 ? s->model_size : NAN),
                     csv_number(a, round(1e6 * relative) / 1e6)));
    runs_csv_add(csv, row, s->origin);
}

Document table_document(Arena *a, TableEntries entries) {
    Json *root = new_object(a), *bundles = put_array(root, "bundles");
    RunsCsv csv = runs_csv_begin(
        a, "bundle,label,verdict,workload,unit,stock,unlocked,host,speedup,speedup_low,speedup_high,of_"
           "host,of_host_low,of_host_high,kernels,model_size,of_first");
    Strings labels = labels_of(a, entries);
    for (size_t i = 0; i < entries.count; i++) {
        const Summary *s = entries.at[i].summary;
        Json *object = put_object(bundles, NULL);
        put_text(object, "bundle", s->name);
        put_text(object, "label", labels.at[i]);
        put_text(object, "verdict", verdict_word(s));
        put_text(object, "cause", describe(a, s->cause));
        put_number(object, "model_size", s->model_size > 0 ? s->model_size : NAN);
        put_number(object, "smallest_vm_bytes", s->memory.smallest_vm);
        put_pairs(object, "traits", s->traits);
        put_text(object, "kernels", kernels_text(a, s->kernels));
        Json *workloads = put_array(object, "workloads");
        EACH (figure, s->figures)
            if (figure == s->figures.at || !equal(figure->workload, figure[-1].workload))
                add_data(workloads, &csv, entries, s, labels.at[i], figure);
        if (!s->figures.count)
            add_data(put_array(new_object(a), "none"), &csv, entries, s, labels.at[i], &(Figure){0});
    }
    Document doc = {.arena = a,
                    .title = format(a, "%zu runs side by side", entries.count),
                    .json = root,
                    .csv = csv.text.data};
    doc_text(&doc, TITLE, "%s", doc.title);
    add_side_by_side_runs(&doc, entries);
    return doc;
}
