// `compare`: one bundle against another, a history, or the published figures.
#include "bundle/disk.h"
#include "commands/output.h"
#include "compare/published.h"
#include "history/nights.h"
#include "report/comparison.h"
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
    if (is_folder(against) && !is_bundle_folder(a, against))
        return compare_with_history(a, against, &now, margin, c, err);
    Bundle baseline;
    if (!bundle_open(a, against, &baseline, err))
        return false;
    Summary before = summarize(a, &baseline.judgement, against);
    *c = compare_runs(a, &now, &before, margin);
    return true;
}

int command_compare(Arena *a, const Options *options, Error *err) {
    Bundle bundle;
    Comparison c;
    if (!options->against) {
        error_set(err, STATUS_INPUT, "compare needs --against BUNDLE, HISTORY-DIR or published");
        return COMMAND_FAILED;
    }
    if (!bundle_open(a, options->arguments.at[0], &bundle, err))
        return COMMAND_FAILED;
    if (!compare(a, options, &bundle, &c, err))
        return COMMAND_FAILED;
    Json *root = new_object(a);
    Document doc = {.arena = a, .json = root};
    add_comparison(&doc, &c);
    put_comparison(a, root, &c);
    if (!write_ci_reports(&options->request, &bundle.judgement, &c, &doc, err))
        return COMMAND_FAILED;
    print_document(options, &doc);
    return c.status;
}
