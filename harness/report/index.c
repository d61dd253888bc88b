#include "report/index.h"

#include "base/json_write.h"
#include "bundle/archive.h"
#include "render/formats.h"
#include "report/json.h"
#include "report/references.h"
#include "report/table.h"
#include "report/wording.h"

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
        .kernels = copy(a, kernel_counts(j)),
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
    put_text(entry.json, "kernels", kernel_counts(j));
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

static void add_bundles(Document *doc, IndexEntries entries, const char *page) {
    Arena *a = doc->arena;
    TableEntries runs = {0};
    EACH (entry, entries)
        PUSH(a, runs, (TableEntry){.summary = &entry->summary, .link = link_to(a, entry, page)});
    add_side_by_side_runs(doc, runs);
    doc_text(doc, HEADING, "Bundles");
    Table *table =
        doc_table(doc, "llllll", STRINGS("Bundle", "Chip", "Verdict", "Kernels", "Shim", "Signer"));
    EACH (entry, entries) {
        const char *key = entry->signer.key
                              ? format(a, "key %.8s", or_else(after(entry->signer.key, "SHA256:"), "?"))
                              : "unsigned";
        table_row(doc, table,
                  STRINGS(entry->summary.name, entry->summary.chip, verdict_word(&entry->summary),
                          entry->kernels, entry->shim_sha256 ? format(a, "%.8s", entry->shim_sha256) : NULL,
                          or_else(entry->signer.principal, key)));
        LAST(table->rows).link = link_to(a, entry, page);
    }
}

static Document index_document(Arena *a, IndexEntries entries, const char *page, Json *root) {
    Document doc = {.arena = a, .title = "Where the shim works"};
    Strings measured = {0}, gaps = {0};
    doc_text(&doc, TITLE, "%s", doc.title);
    doc_text(&doc, PARAGRAPH,
             INDEX_MARK " from each bundle's raw data. A signature shows who sealed a bundle, not that its "
                        "measurements are true.");
    Json *bundles = put_array(root, "bundles");
    EACH (entry, entries) {
        put_copy(bundles, NULL, entry->json);
        PUSH(a, measured, entry->summary.chip);
    }
    if (entries.count)
        add_bundles(&doc, entries, page);
    else
        doc_text(&doc, PARAGRAPH, "No bundle has been submitted yet.");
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
