// `index`: writes the index pages of a folder of bundles. With --check it writes nothing, and makes every
// check that a maintainer needs before accepting a submitted bundle.
#include "base/json_write.h"
#include "base/phrase.h"
#include "bundle/disk.h"
#include "commands/output.h"
#include "submit/evidence.h"

int command_index(Arena *a, const Options *options, Error *err) {
    const char *folder = options->arguments.at[0];
    IndexResult result;
    if (!options->check && !check_outside_bundles(a, folder, err))
        return COMMAND_FAILED;
    if (!evidence_index(a, folder, options->check, &result, err))
        return COMMAND_FAILED;
    Json *root = new_object(a);
    put_number(root, "bundles", (double)result.bundles);
    put_strings(root, "problems", result.problems);
    Document doc = {.arena = a, .json = root};
    doc_add(&doc, (Block){.kind = BANNER,
                          .label = result.problems.count ? "fail" : "ok",
                          .lines = result.problems,
                          .text = format(a, "%s %zu bundle%s in %s", options->check ? "checked" : "indexed",
                                         result.bundles, plural(result.bundles), folder)});
    print_document(options, &doc);
    return result.problems.count ? STATUS_EVIDENCE : STATUS_OK;
}
