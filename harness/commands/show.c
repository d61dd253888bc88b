// `show`: prints one bundle's report, which this release works out afresh from the raw output.
#include "base/path.h"
#include "commands/output.h"
#include "report/csv.h"
#include "report/run.h"
#include "verify/bundle.h"

int command_show(Arena *a, const Options *options, Error *err) {
    Bundle bundle;
    if (!bundle_open(a, options->arguments.at[0], &bundle, err))
        return COMMAND_FAILED;
    Document doc = run_document(&bundle.judgement);
    const char *name = base_name(absolute(a, options->arguments.at[0]));
    doc.csv = (bundle.judgement.kernels.count ? kernels_csv : results_csv)(&bundle.judgement, name);
    // Markdown would link to chart.svg, which is not beside the printed text. Turning the block into TILES
    // hides it, since Markdown leaves those out.
    EACH (block, doc.blocks)
        if (block->kind == IMAGE && equal(options->format, "md"))
            *block = (Block){.kind = TILES};
    print_document(options, &doc);
    return verdict_status(&bundle.judgement, false);
}
