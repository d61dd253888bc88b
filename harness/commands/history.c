// `history`: shows the state and trend of one or more histories. It can also accept a night as the baseline,
// and prune old nights.
#include "base/clock.h"
#include "base/folder.h"
#include "base/path.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "collect/checkpoint.h"
#include "commands/notify.h"
#include "commands/output.h"
#include "history/accepted.h"
#include "history/baseline.h"
#include "history/nights.h"
#include "history/overview.h"
#include "history/prune.h"
#include "render/formats.h"

#include <string.h>

static void mention_unfinished(Arena *a, const char *folder) {
    Strings names = names_in(a, folder);
    EACH (name, names)
        if (ends_with(*name, CHECKPOINT_SUFFIX) && !checkpoint_is_held(a, path_join(a, folder, *name)))
            inform("warning: %s is unfinished; delete it, or finish it with `metalproof run --resume`",
                   path_join(a, folder, *name));
}

// Returns the path by which a page links to the folder. The page may be published, so the path is relative if
// the folder is below the working folder, and it never spells out the home folder.
static const char *link_to(Arena *a, const char *folder) {
    const char *here = format(a, "%s/", absolute(a, "."));
    return without_home(a, starts_with(folder, here) ? folder + strlen(here) : folder);
}

static bool load(Arena *a, const Options *options, const char *folder, Summaries *nights, Error *err) {
    if (path_exists(path_join(a, folder, MANIFEST_NAME)))
        return FAIL(err, STATUS_INPUT, "%s is one bundle; a history is the folder that holds bundles",
                    folder);
    // A share that is not mounted is one way for a Mac to go silent, and must not hide the other Macs'
    // alarms.
    if (!path_exists(folder) && (options->check || options->request.notify)) {
        inform("warning: there is no folder %s, so it counts as a history with no nights", folder);
        return true;
    }
    if (!check_outside_bundles(a, folder, err) || !history_load(a, folder, nights, err))
        return false;
    if (options->accept &&
        !(history_accept(a, folder, *nights, options->accept, err) && history_load(a, folder, nights, err)))
        return false;
    int keep = options->request.keep;
    if (keep &&
        !(history_prune(a, folder, *nights, keep, (Strings){0}, err) && history_load(a, folder, nights, err)))
        return false;
    if ((options->accept || keep) && path_exists(path_join(a, folder, HISTORY_PAGE)))
        history_write_page(a, folder, *nights);
    mention_unfinished(a, folder);
    return true;
}

// The worst exit code of any series. A history that is empty, or whose last night is damaged, is
// inconclusive.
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
                                 .link = link_to(a, folder)};
        if (!load(a, options, folder, &histories[i].nights, err))
            return COMMAND_FAILED;
        histories[i].has_page = is_file(path_join(a, folder, HISTORY_PAGE));
        histories[i].comparisons = compare_history(a, histories[i].nights, DEFAULT_MARGIN);
    }
    Fleet fleet = fleet_of(a, histories, folders.count, clock_wall(),
                           options->max_age ? options->max_age : USUAL_MAX_AGE_DAYS);
    Document doc = history_document(a, &fleet);
    if (options->json || among(options->format, "json csv"))
        add_history_data(&doc, &fleet);
    print_document(options, &doc);
    Notice notice = {.bundle = ""};
    notice.headline = fleet_alarm(a, &fleet, &notice.outcome);
    if (options->request.notify && notice.headline) {
        notice.summary = render(&doc, "md");
        notify(a, options->request.notify, &notice);
    }
    return options->check ? fleet_status(&fleet) : STATUS_OK;
}
