#include "report/index.h"

#include "base/json_write.h"
#include "engine/plans.h"
#include "report/formats.h"
#include "report/json.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Only for the list of gaps. A chip that is not here is indexed like any other.
static const char *const known_chips[] = {"M1",     "M1 Pro",   "M1 Max", "M1 Ultra", "M2",     "M2 Pro",
                                          "M2 Max", "M2 Ultra", "M3",     "M3 Pro",   "M3 Max", "M3 Ultra",
                                          "M4",     "M4 Pro",   "M4 Max", "M5",       "M5 Pro", "M5 Max"};

static const char *os_version(Arena *a, const Judgement *j, const char *name) {
    const Machine *machine = record_machine(j->record, name);
    return machine ? copy(a, machine->os_version) : NULL;
}

IndexEntry index_entry(Arena *a, const Judgement *j, const char *name, Signer signer, bool pages_derived) {
    IndexEntry entry = {
        .summary = summarize(a, j, name),
        .shim_sha256 = copy(a, j->shim_sha256),
        .host_os = os_version(a, j, "host"),
        .guest_os = os_version(a, j, "guest"),
        .signer = {.key = copy(a, signer.key), .principal = copy(a, signer.principal)},
        .pages_derived = pages_derived,
        .json = new_object(a),
    };
    put_text(entry.json, "bundle", name);
    put_text(entry.json, "verdict", verdict_names[j->verdict]);
    put_text(entry.json, "cause", describe(j->arena, j->cause));
    put_subject(entry.json, j);
    put_text(entry.json, "signing_key", signer.key);
    put_text(entry.json, "signer", signer.principal);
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

static const char *systems(Arena *a, const char *host, const char *guest) {
    return format(a, "%s / %s", or_else(host, "?"), or_else(guest, "?"));
}

static const char *link_to(Arena *a, const char *name, const char *page) {
    Buffer b = {.arena = a};
    for (const char *at = name; *at; at++)
        addf(&b, is_alnum(*at) || strchr(".-", *at) ? "%c" : "%%%02X", (unsigned char)*at);
    return format(a, "%s%s", buffer_text(&b), ends_with(name, ".tar.gz") ? "" : page);
}

static void add_entry(Document *doc, Table *table, const IndexEntry *entry, const char *page) {
    Arena *a = doc->arena;
    const Summary *s = &entry->summary;
    const char *signer =
        or_else(entry->signer.principal,
                entry->signer.key ? format(a, "key %.8s", or_else(after(entry->signer.key, "SHA256:"), "?"))
                                  : "unsigned");
    const Json *workloads = member(entry->json, "workloads"), *workload;
    cJSON_ArrayForEach (workload, workloads) {
        // A rejected run's speed is not a result.
        double scale = s->verdict == REJECTED ? NAN : 1;
        table_row(doc, table,
                  STRINGS(s->chip, systems(a, entry->host_os, entry->guest_os),
                          or_else(s->model_label, s->plan),
                          s->verdict == REJECTED ? NULL : member_text(workload, "name"),
                          ratio_text(a, scale * member_number(member(workload, "speedup"), "ratio")),
                          percent_text(a, scale * member_number(member(workload, "of_host"), "ratio")),
                          verdict_names[s->verdict],
                          entry->shim_sha256 ? format(a, "%.8s", entry->shim_sha256) : NULL, signer,
                          format(a, "%.10s", member_text(entry->json, "created"))));
        LAST(table->rows).link = link_to(a, s->name, entry->pages_derived ? page : "/results.json");
        if (s->verdict == REJECTED)
            break;
    }
}

static void add_references(Document *doc, Json *root, Strings *measured) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "Published by Cua, for reference");
    doc_text(doc, PARAGRAPH,
             "Measured by Francesco Bonacci and Johnny Franks (github.com/trycua/cua), by hand and with "
             "Cua's own shim. These are not metalproof bundles, and have no verdict.");
    Table *table = doc_table(
        doc, "llllrrl",
        STRINGS("Chip", "macOS (host / guest)", "Model", "Workload", "Speed-up", "Of host", "Source"));
    Json *list = put_array(root, "published");
    Strings names = split(a, BUILTIN_PLANS, ' ');
    EACH (name, names) {
        Plan plan;
        Error never;
        const Published *p = &plan.published;
        if (!plan_load(a, *name, &plan, &never) || !p->source)
            continue;
        PUSH(a, *measured, p->chip);
        Json *object = put_object(list, NULL);
        put_text(object, "plan", plan.name);
        put_copy(object, "table", member(plan.source, "published"));
        EACH (row, p->rows)
            table_row(doc, table,
                      STRINGS(p->chip, systems(a, p->host_os, p->guest_os), plan.name, row->workload,
                              ratio_text(a, row->medians[UNLOCKED] / row->medians[STOCK]),
                              percent_text(a, row->medians[UNLOCKED] / row->medians[HOST]), p->source));
    }
}

static Document index_document(Arena *a, IndexEntries entries, const char *page, Json *root) {
    Document doc = {.arena = a, .title = "Where the shim works"};
    Strings measured = {0}, gaps = {0}, failures = {0};
    doc_text(&doc, TITLE, "%s", doc.title);
    doc_text(&doc, PARAGRAPH,
             INDEX_MARK " from each bundle's raw data. A signature shows who sealed a bundle, not that its "
                        "measurements are true.");
    doc_text(&doc, HEADING, "Bundles");
    Json *bundles = put_array(root, "bundles");
    Table *table = entries.count
                       ? doc_table(&doc, "llllrrllll",
                                   STRINGS("Chip", "macOS (host / guest)", "Model", "Workload", "Speed-up",
                                           "Of host", "Verdict", "Shim", "Signer", "Bundle"))
                       : NULL;
    if (!table)
        doc_text(&doc, PARAGRAPH, "None has been submitted yet.");
    for (const IndexEntry *entry = entries.at; table && entry < entries.at + entries.count; entry++) {
        add_entry(&doc, table, entry, page);
        put_copy(bundles, NULL, entry->json);
        PUSH(a, measured, entry->summary.chip);
        if (entry->summary.verdict == REJECTED)
            PUSH(a, failures,
                 format(a, "Rejected, %s: %s.", entry->summary.name, describe(a, entry->summary.cause)));
    }
    doc_lines(&doc, BULLETS, failures);
    add_references(&doc, root, &measured);
    for (size_t i = 0; i < COUNT(known_chips); i++)
        if (!has_string(measured, format(a, "Apple %s", known_chips[i])))
            PUSH(a, gaps, known_chips[i]);
    put_strings(root, "unmeasured", gaps);
    doc_text(&doc, HEADING, "Chips that nobody has measured");
    doc_text(&doc, PARAGRAPH, "%s.", gaps.count ? join(a, gaps, ", ") : "None that this release knows of");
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
