// `compare`: shows several bundles side by side, or compares one bundle with another bundle, with a history,
// or with the published figures.
#include "base/path.h"
#include "base/shell.h"
#include "bundle/disk.h"
#include "collect/checkpoint.h"
#include "commands/output.h"
#include "compare/published.h"
#include "history/nights.h"
#include "report/beside.h"
#include "report/comparison.h"
#include "report/run.h"
#include "report/table.h"
#include "report/wording.h"
#include "verify/bundle.h"

static bool compare(Arena *a, const Options *options, const Bundle *bundle, Comparison *c, Error *err) {
    const char *against = options->against;
    double margin = options->margin < 0 ? DEFAULT_MARGIN : options->margin / 100;
    Summary now = summarize(a, &bundle->judgement, base_name(absolute(a, options->arguments.at[0])));
    if (equal(against, "published")) {
        *c = compare_published(a, &bundle->judgement);
        return options->margin < 0 ||
               FAIL(err, STATUS_INPUT,
                    "published figures are always matched within 10%%; leave out --margin");
    }
    if (is_folder(against) && !is_bundle_folder(a, against)) {
        Summaries nights = {0};
        if (!history_load(a, against, &nights, err))
            return false;
        *c = compare_with_history(a, against, nights, &now, margin);
        return true;
    }
    Bundle baseline;
    if (!bundle_open(a, against, &baseline, err))
        return false;
    Summary before = summarize(a, &baseline.judgement, against);
    *c = compare_runs(a, &now, &before, margin);
    return true;
}

static int compare_against(Arena *a, const Options *options, Error *err) {
    Bundle bundle;
    Comparison c;
    if (!bundle_open(a, options->arguments.at[0], &bundle, err))
        return COMMAND_FAILED;
    if (!compare(a, options, &bundle, &c, err))
        return COMMAND_FAILED;
    Json *root = new_object(a);
    Document doc = {
        .arena = a,
        .title = "metalproof comparison",
        .json = root,
        .csv = comparison_csv(
            a, &c, origin_of(a, &bundle.judgement, base_name(absolute(a, options->arguments.at[0]))))};
    if (is_new_result(&c) && can_be_beside_published(&bundle.judgement))
        doc_banner(&doc, outcome_names[c.outcome], headline(a, &c));
    else
        add_comparison(&doc, &c, night_headline(a, &c));
    if (c.kind == AGAINST_PUBLISHED) {
        add_beside_published(&doc, &bundle.judgement);
        add_costs(&doc, &bundle.judgement);
    }
    if (c.reason && c.reason->reason == MODELS_DIFFER)
        doc_text(&doc, PARAGRAPH, "To put the two models side by side: metalproof compare %s",
                 shell_line(a, STRINGS(options->against, options->arguments.at[0])));
    put_comparison(a, root, &c);
    JunitSuite suite = {.judgement = &bundle.judgement, .comparison = &c};
    if (!write_ci_reports(options, (JunitSuites){.at = &suite, .count = 1}, &doc, err))
        return COMMAND_FAILED;
    print_document(options, &doc);
    return c.status;
}

// Only each bundle's summary is kept, so that any number of bundles fit in memory.
static bool add_entry(Arena *a, const char *path, TableEntries *entries, Error *err) {
    if (is_checkpoint(a, path)) {
        inform("warning: %s is left out, since it is unfinished", path);
        return true;
    }
    Arena scratch = {0};
    Bundle bundle;
    bool opened = bundle_open(&scratch, path, &bundle, err);
    if (opened) {
        Summary *summary = NEW(a, Summary, 1);
        *summary = summarize(a, &bundle.judgement, base_name(absolute(a, path)));
        PUSH(a, *entries, (TableEntry){.summary = summary});
    }
    arena_free(&scratch);
    return opened;
}

static int compare_side_by_side(Arena *a, const Options *options, Error *err) {
    TableEntries entries = {0};
    EACH (path, options->arguments)
        if (!add_entry(a, *path, &entries, err))
            return COMMAND_FAILED;
    Document doc = table_document(a, entries);
    if (!write_ci_reports(options, (JunitSuites){0}, &doc, err))
        return COMMAND_FAILED;
    print_document(options, &doc);
    return STATUS_OK;
}

int command_compare(Arena *a, const Options *options, Error *err) {
    bool several = options->arguments.count > 1;
    if (options->against && !several)
        return compare_against(a, options, err);
    if (!options->against && several)
        return compare_side_by_side(a, options, err);
    error_set(err, STATUS_INPUT,
              "compare takes several bundles, such as runs/*/, or one with --against BUNDLE, HISTORY-DIR or "
              "published");
    return COMMAND_FAILED;
}
