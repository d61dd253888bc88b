#include "report/references.h"

#include "base/json_write.h"
#include "engine/plans.h"

// TinyLlama 1.1B Q4_K_M, in tokens/s.
static const struct {
    const char *source, *chip, *method;
    PublishedRow rows[2];
} others[] = {
    {"metaspartan/lunchpail, 2026-08-11",
     "Apple M1 Ultra",
     "host 27.0, guest 26.5.2, b10359, means of 3",
     {{"pp512", {[STOCK] = 396.8, [UNLOCKED] = 5122.0, [HOST] = 5163.8}},
      {"tg128", {[STOCK] = 8.06, [UNLOCKED] = 167.4, [HOST] = 250.9}}}},
    {"veertuinc/anka-metal-unlock",
     "Apple M3 Pro",
     "guest 26.4.1, b10360, 8 threads, one sample",
     {{"pp64", {[STOCK] = 9.26, [UNLOCKED] = 1921.75, [HOST] = 1981.53}},
      {"tg32", {[STOCK] = 0.14, [UNLOCKED] = 139.59, [HOST] = 151.02}}}},
};

static Table *new_table(Document *doc) {
    return doc_table(doc, "llrrrl", STRINGS("Run", "Workload", "tokens/s", "Speed-up", "Of host", "Source"));
}

static void add_row(Document *doc, Table *table, const char *run, const PublishedRow *row,
                    const char *source) {
    Arena *a = doc->arena;
    const double *medians = row->medians;
    table_row(doc, table,
              STRINGS(run, row->workload, figure_text(a, medians[UNLOCKED]),
                      ratio_text(a, medians[UNLOCKED] / medians[STOCK]),
                      percent_text(a, medians[UNLOCKED] / medians[HOST]), source));
}

static void add_cuas(Document *doc, Json *list, Strings *chips) {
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
            for (Role role = STOCK; role < EXTRA; role++)
                put_number(medians, role_names[role], row->medians[role]);
        }
    }
}

void add_references(Document *doc, Json *root, Strings *chips) {
    add_cuas(doc, put_array(root, "published"), chips);
    add_others(doc, put_array(root, "published_by_others"));
}
