// `import`: makes a bundle of results that were measured by hand, and judges it like any other.
#include "collect/import.h"
#include "bundle/disk.h"
#include "commands/output.h"
#include "report/run.h"
#include "verify/seal.h"

int command_import(Arena *a, const Options *options, Error *err) {
    const char *out = options->request.out;
    Record record;
    Bundle bundle;
    Redactor redactor = {.arena = a};
    redactor_know_self(&redactor);
    if (!out) {
        error_set(err, STATUS_INPUT, "import needs --out DIR, the new folder in which to save the result");
        return COMMAND_FAILED;
    }
    if (!check_vacant(out, err))
        return COMMAND_FAILED;
    if (!import_files(a, options->files, &record, err))
        return COMMAND_FAILED;
    if (!bundle_make(a, &redactor, &record, &bundle, err) || !bundle_seal(a, &bundle, out, err))
        return COMMAND_FAILED;
    Document doc = {.arena = a};
    add_summary(&doc, &bundle.judgement, NULL);
    doc_text(&doc, PARAGRAPH, "Sealed in %s", out);
    print_document(options, &doc);
    return verdict_status(&bundle.judgement, false);
}
