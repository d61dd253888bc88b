// `history`: the trend of a folder of nights, and accepting or pruning them.
#include "report/history.h"
#include "bundle/manifest.h"
#include "collect/checkpoint.h"
#include "commands/output.h"
#include "compare/baseline.h"
#include "history/nights.h"
#include "history/prune.h"

static void mention_unfinished(Arena *a, const char *folder) {
    Strings names = {0};
    Error ignored;
    list_folder(a, folder, &names, &ignored);
    EACH (name, names)
        if (ends_with(*name, CHECKPOINT_SUFFIX))
            inform("warning: %s is unfinished; delete it, or finish it with `metalproof run --resume`",
                   path_join(a, folder, *name));
}

static bool load(Arena *a, const Options *options, const char *folder, Summaries *nights, Error *err) {
    if (path_exists(path_join(a, folder, MANIFEST_NAME)))
        return FAIL(err, STATUS_INPUT, "%s is one bundle; a history is the folder that holds bundles",
                    folder);
    if (options->accept && !history_accept(a, folder, options->accept, err))
        return false;
    if (options->request.keep && !history_prune(a, folder, options->request.keep, NULL, err))
        return false;
    mention_unfinished(a, folder);
    return history_load(a, folder, nights, err);
}

int command_history(Arena *a, const Options *options, Error *err) {
    Summaries nights;
    if (!load(a, options, options->arguments.at[0], &nights, err))
        return COMMAND_FAILED;
    Document doc = history_document(a, nights, compare_history(a, nights, DEFAULT_MARGIN));
    print_document(options, &doc);
    return STATUS_OK;
}
