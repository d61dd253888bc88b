#include "submit/index.h"

#include "base/json_write.h"
#include "bundle/archive.h"
#include "engine/plan_reading.h"
#include "render/document.h"
#include "render/formats.h"
#include "report/estimate.h"
#include "report/json.h"
#include "report/table.h"
#include "report/wording.h"
#include "submit/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What others have published for TinyLlama 1.1B Q4_K_M, in tokens/s.
static const struct {
    const char *source, *chip, *host_os, *guest_os, *method;
    const char *caveat; // appended to the figures in the grid, if the workloads are not the usual ones
    PublishedRow rows[2];
} others[] = {
    {"metaspartan/lunchpail, 2026-08-11",
     "Apple M1 Ultra",
     "27.0",
     "26.5.2",
     "host 27.0, guest 26.5.2, b10359, means of 3",
     "",
     {{"pp512", {[STOCK] = 396.8, [UNLOCKED] = 5122.0, [HOST] = 5163.8}},
      {"tg128", {[STOCK] = 8.06, [UNLOCKED] = 167.4, [HOST] = 250.9}}}},
    {"veertuinc/anka-metal-unlock",
     "Apple M3 Pro",
     NULL,
     "26.4.1",
     "guest 26.4.1, b10360, 8 threads, one sample",
     ", in single samples of the shorter pp64 and tg32",
     {{"pp64", {[STOCK] = 9.26, [UNLOCKED] = 1921.75, [HOST] = 1981.53}},
      {"tg32", {[STOCK] = 0.14, [UNLOCKED] = 139.59, [HOST] = 151.02}}}},
};

static Table *new_table(Document *doc) {
    return doc_table(
        doc, "llrrrrl",
        STRINGS("Run", "Workload", "tokens/s", "Speed-up", "Of host", "Added to a token", "Source"));
}

static void add_row(Document *doc, Table *table, const char *run, const PublishedRow *row,
                    const char *source) {
    Arena *a = doc->arena;
    const double *medians = row->medians;
    double added_ms =
        starts_with(row->workload, "tg") ? 1000 / medians[UNLOCKED] - 1000 / medians[HOST] : NAN;
    table_row(doc, table,
              STRINGS(run, row->workload, figure_text(a, medians[UNLOCKED]),
                      ratio_text(a, medians[UNLOCKED] / medians[STOCK]),
                      percent_text(a, medians[UNLOCKED] / medians[HOST]),
                      milliseconds_text(a, (Estimate){added_ms, NAN, NAN}), source));
}

// Such as "TinyLlama 11.1x and 16.4x", for reading a prompt and for generating.
static const char *gains_text(Arena *a, double reading, double generating) {
    return isnan(reading + generating) ? NULL : format(a, "TinyLlama %.1fx and %.1fx", reading, generating);
}

static const char *published_gains(Arena *a, const char *source, const PublishedRow *rows,
                                   const char *caveat) {
    return format(a, "reported by %.*s: %s%s", (int)strcspn(source, "/,"), source,
                  gains_text(a, rows[0].medians[UNLOCKED] / rows[0].medians[STOCK],
                             rows[1].medians[UNLOCKED] / rows[1].medians[STOCK]),
                  caveat);
}

static void add_published(Document *doc, Json *list, Strings *chips) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "Published by Cua, for reference");
    doc_text(doc, PARAGRAPH,
             "Measured by Francesco Bonacci and Johnny Franks (github.com/trycua/cua), by hand and with "
             "Cua's own shim. These are not metalproof bundles, and have no verdict.");
    Table *table = new_table(doc);
    Strings names = split(a, BUILTIN_PLANS, ' ');
    EACH (name, names) {
        Plan plan;
        Error never;
        const Published *p = &plan.published;
        if (!plan_load(a, *name, &plan, &never) || !p->source)
            continue;
        PUSH(a, *chips, p->chip);
        Json *object = put_object(list, NULL);
        put_text(object, "plan", plan.name);
        put_copy(object, "table", member(plan.source, "published"));
        EACH (row, p->rows)
            add_row(doc, table,
                    format(a, "%s, %s, host %s, guest %s", p->chip, plan.name, p->host_os, p->guest_os), row,
                    p->source);
    }
}

static void add_others(Document *doc, Json *list) {
    doc_text(doc, HEADING, "Published by others");
    doc_text(doc, PARAGRAPH,
             "TinyLlama, each with its own shim and method, from these repositories on GitHub.");
    Table *table = new_table(doc);
    for (size_t i = 0; i < COUNT(others); i++) {
        Json *object = put_object(list, NULL);
        put_text(object, "source", others[i].source);
        put_text(object, "chip", others[i].chip);
        put_text(object, "method", others[i].method);
        for (const PublishedRow *row = others[i].rows; row < others[i].rows + COUNT(others[i].rows); row++) {
            add_row(doc, table, format(doc->arena, "%s, %s", others[i].chip, others[i].method), row,
                    others[i].source);
            Json *medians = put_object(object_at(object, "medians"), row->workload);
            for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
                put_number(medians, role_names[role], row->medians[role]);
        }
    }
}

// Used only to list the chips that nobody has measured. A chip that is not here is indexed like any other.
static const char *const known_chips[] = {
    "M1",     "M1 Pro",   "M1 Max", "M1 Ultra", "M2",     "M2 Pro", "M2 Max", "M2 Ultra", "M3", "M3 Pro",
    "M3 Max", "M3 Ultra", "M4",     "M4 Pro",   "M4 Max", "M5",     "M5 Pro", "M5 Max",   "M6"};

static const char *os_version(Arena *a, const Judgement *j, const char *name) {
    const Machine *machine = record_machine(j->record, name);
    return machine ? text_copy(a, machine->os_version) : NULL;
}

IndexEntry index_entry(Arena *a, const Judgement *j, const char *name, Signer signer, bool pages_derived) {
    IndexEntry entry = {
        .summary = summarize(a, j, name),
        .shim_sha256 = text_copy(a, j->shim_sha256),
        .host_os = os_version(a, j, "host"),
        .guest_os = os_version(a, j, "guest"),
        .signer = {.key = text_copy(a, signer.key), .principal = text_copy(a, signer.principal)},
        .pages_derived = pages_derived,
        .json = new_object(a),
    };
    put_text(entry.json, "bundle", name);
    put_text(entry.json, "verdict", verdict_names[j->verdict]);
    put_text(entry.json, "cause", describe(j->arena, j->cause));
    put_answers(entry.json, j->works, j->speeds);
    put_identity(entry.json, j);
    put_text(entry.json, "signing_key", signer.key);
    put_text(entry.json, "signer", signer.principal);
    put_text(entry.json, "kernels", kernels_text(a, j->kernel_counts));
    put_workloads(entry.json, j);
    return entry;
}

static int by_chip_system_model(const void *left, const void *right) {
    const IndexEntry *l = left, *r = right;
    const char *keys[][2] = {{l->summary.chip, r->summary.chip},
                             {l->host_os, r->host_os},
                             {l->guest_os, r->guest_os},
                             {l->summary.model_label, r->summary.model_label},
                             {l->summary.name, r->summary.name}};
    int order = 0;
    for (size_t i = 0; !order && i < COUNT(keys); i++)
        order = strcmp(or_else(keys[i][0], ""), or_else(keys[i][1], ""));
    return order;
}

static const char *link_to(Arena *a, const IndexEntry *entry, const char *page) {
    const char *name = entry->summary.name;
    bool packed = unpacked_name(a, name) != name;
    return format(a, "%s%s", url_encoded(a, name),
                  packed                 ? ""
                  : entry->pages_derived ? page
                                         : "/results.json");
}

static double speedup_of(const Summary *s, const char *workload) {
    const Figure *figure = s->verdict == REJECTED ? NULL : summary_figure(s, workload, SPEEDUP);
    return figure ? figure->median.value : NAN;
}

static void add_grid(Document *doc, IndexEntries entries, const char *page) {
    static const Verdict worst_first[] = {REJECTED, PARTIAL, CERTIFIED};
    Arena *a = doc->arena;
    MapMarks marks = {0};
    for (size_t i = 0; i < COUNT(worst_first); i++)
        EACH (entry, entries) {
            const Summary *s = &entry->summary;
            bool is_tiny = equal(s->model_label, "tinyllama") && equal(s->engine, "llama-bench");
            const char *gains =
                is_tiny ? gains_text(a, speedup_of(s, "pp512"), speedup_of(s, "tg128")) : NULL;
            if (s->verdict == worst_first[i])
                PUSH(a, marks,
                     (MapMark){s->chip, entry->host_os, entry->guest_os,
                               format(a, "%s: %s", standing_words(a, s), or_else(gains, s->plan)),
                               link_to(a, entry, page)});
        }
    Plan tiny;
    const Published *cuas = &tiny.published;
    if (plan_load(a, "tinyllama", &tiny, &(Error){0}))
        PUSH(a, marks,
             (MapMark){cuas->chip, cuas->host_os, cuas->guest_os,
                       published_gains(a, cuas->source, cuas->rows.at, ""), NULL});
    for (size_t i = 0; i < COUNT(others); i++)
        PUSH(a, marks,
             (MapMark){others[i].chip, others[i].host_os, others[i].guest_os,
                       published_gains(a, others[i].source, others[i].rows, others[i].caveat), NULL});
    map_add_grid(doc, marks);
    doc_text(doc, PARAGRAPH,
             "TinyLlama's two figures are the shim's speed-up for reading a prompt and for generating. What "
             "is only reported has no bundle and no verdict.%s",
             entries.count ? "" : " No bundle has been submitted yet.");
}

static bool is_same_work(const Summary *one, const Summary *other) {
    return equal(pair_value(one->traits, "model"), pair_value(other->traits, "model")) &&
           equal(pair_value(one->traits, "engine"), pair_value(other->traits, "engine"));
}

static void add_speeds(Document *doc, IndexEntries entries, const char *page) {
    Arena *a = doc->arena;
    EACH (first, entries) {
        TableEntries runs = {0};
        EACH (entry, entries)
            if (is_same_work(&entry->summary, &first->summary) && entry->summary.verdict != REJECTED &&
                entry->summary.figures.count)
                PUSH(a, runs, (TableEntry){.summary = &entry->summary, .link = link_to(a, entry, page)});
        if (runs.count && runs.at->summary == &first->summary)
            map_add_speeds(doc, runs);
    }
}

static void add_bundles(Document *doc, IndexEntries entries, const char *page) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "Bundles");
    Table *table = doc_table(doc, "lllll", STRINGS("Bundle", "Verdict", "Detail", "Shim", "Signer"));
    EACH (entry, entries) {
        const char *key = entry->signer.key
                              ? format(a, "key %.8s", or_else(text_after(entry->signer.key, "SHA256:"), "?"))
                              : "unsigned";
        table_row(doc, table,
                  STRINGS(entry->summary.name, verdict_word(&entry->summary),
                          or_else(describe(a, entry->summary.cause), kernels_text(a, entry->summary.kernels)),
                          entry->shim_sha256 ? format(a, "%.8s", entry->shim_sha256) : NULL,
                          or_else(entry->signer.principal, key)));
        LAST(table->rows).link = link_to(a, entry, page);
    }
}

static Document index_document(Arena *a, IndexEntries entries, const char *page, Json *root) {
    Document doc = {.arena = a, .title = "Where the shim works"};
    Strings measured = {0}, gaps = {0};
    doc_text(&doc, TITLE, "%s", doc.title);
    Json *bundles = put_array(root, "bundles");
    EACH (entry, entries) {
        put_copy(bundles, NULL, entry->json);
        PUSH(a, measured, entry->summary.chip);
    }
    add_grid(&doc, entries, page);
    size_t gaps_at = doc.blocks.count;
    doc_add(&doc, (Block){.kind = PARAGRAPH}); // filled in below, once the unmeasured chips are known
    add_speeds(&doc, entries, page);
    if (entries.count)
        add_bundles(&doc, entries, page);
    add_published(&doc, put_array(root, "published"), &measured);
    add_others(&doc, put_array(root, "published_by_others"));
    for (size_t i = 0; i < COUNT(others); i++)
        PUSH(a, measured, others[i].chip);
    for (size_t i = 0; i < COUNT(known_chips); i++)
        if (!has_string(measured, format(a, "Apple %s", known_chips[i])))
            PUSH(a, gaps, known_chips[i]);
    put_strings(root, "unmeasured", gaps);
    doc.blocks.at[gaps_at].text =
        format(a, "Chips that nobody has measured: %s.",
               gaps.count ? join(a, gaps, ", ") : "none that this release knows of");
    doc_text(&doc, PARAGRAPH,
             INDEX_MARK " from each bundle's raw data. A signature shows who sealed a bundle, not that its "
                        "measurements are true.");
    return doc;
}

Contents index_files(Arena *a, IndexEntries entries) {
    if (entries.count)
        qsort(entries.at, entries.count, sizeof *entries.at, by_chip_system_model);
    Json *root = new_object(a);
    put_text(root, "about", INDEX_MARK);
    put_number(root, "format", 1);
    Document readme = index_document(a, entries, "/README.md", root),
             page = index_document(a, entries, "/report.html", new_object(a));
    Contents files = {0};
    contents_add(a, &files, "README.md", bytes_of(render(&readme, "md")));
    contents_add(a, &files, "index.html", bytes_of(render(&page, "html")));
    contents_add(a, &files, "index.json", bytes_of(json_print(a, root)));
    return files;
}
