// `history`: the state and trend of folders of nights, and accepting or pruning them.
#include "report/history.h"
#include "base/clock.h"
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
    if (options->request.keep && !history_prune(a, folder, options->request.keep, (Strings){0}, err))
        return false;
    mention_unfinished(a, folder);
    return history_load(a, folder, nights, err);
}

// A history with no nights, or whose last is damaged, shows nothing about last night.
static int fleet_status(const Fleet *fleet) {
    int status = STATUS_OK;
    EACH (series, fleet->series)
        status = worse_status(status, series->status);
    for (const History *history = fleet->histories; history < fleet->histories + fleet->count; history++)
        if (!history->nights.count || LAST(history->nights).damage)
            status = worse_status(status, STATUS_INCONCLUSIVE);
    return status;
}

int command_history(Arena *a, const Options *options, Error *err) {
    enum { USUAL_MAX_AGE = 7 };
    Strings folders = options->arguments;
    if (options->accept && folders.count > 1) {
        error_set(err, STATUS_INPUT,
                  "--accept is for one history; name only the folder that holds that night");
        return COMMAND_FAILED;
    }
    History *histories = NEW(a, History, folders.count);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.at[i];
        histories[i] = (History){.name = folders.count > 1 ? without_suffix(a, folder, "/")
                                                           : base_name(absolute(a, folder)),
                                 .link = folder};
        if (!load(a, options, folder, &histories[i].nights, err))
            return COMMAND_FAILED;
        histories[i].comparisons = compare_history(a, histories[i].nights, DEFAULT_MARGIN);
    }
    Fleet fleet = fleet_of(a, histories, folders.count, clock_wall(),
                           options->max_age ? options->max_age : USUAL_MAX_AGE);
    Document doc = history_document(a, &fleet);
    if (options->json || among(options->format, "json csv"))
        add_history_data(&doc, &fleet);
    print_document(options, &doc);
    return options->check ? fleet_status(&fleet) : STATUS_OK;
}
