// `schedule`: a launchd job for the nightly, on stdout. It installs nothing.
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "commands/options.h"
#include "history/naming.h"
#include "history/nights.h"
#include "report/launchd.h"

#include <stdio.h>
#include <string.h>

static bool parse_time(const char *text, int *hour, int *minute, Error *err) {
    size_t digits = strspn(text, "0123456789");
    bool shaped = digits >= 1 && digits <= 2 && text[digits] == ':' && is_digit(text[digits + 1]) &&
                  is_digit(text[digits + 2]) && !text[digits + 3];
    *hour = shaped ? (int)leading_number(text) : 24;
    *minute = shaped ? (int)leading_number(text + digits + 1) : 60;
    return (*hour < 24 && *minute < 60) ||
           FAIL(err, STATUS_INPUT, "--at takes a 24-hour time, such as 03:30");
}

// Checks that the plans load. Sets *name, for the job's label, to their names joined with hyphens.
static bool check_plans(Arena *a, const Options *options, const char **name, Error *err) {
    Cache cache = {.read_only = true};
    Machines machines = {.arena = a, .request = &options->request, .cache = &cache};
    if (!options->arguments.count && !options->command.count)
        return FAIL(err, STATUS_INPUT,
                    "schedule needs something to run: plans, models or -- COMMAND, as for `metalproof run`");
    if (!options->request.history)
        return FAIL(err, STATUS_INPUT, "a nightly needs --guest T and --history DIR");
    if (!cache_find(a, &cache, err))
        return false;
    Batch batch = batch_new(&machines, options->arguments, options->command);
    if (!batch_load(&machines, batch, err))
        return false;
    Summaries nights = {0};
    Error ignored;
    history_load(a, options->request.history, &nights, &ignored);
    history_name_runs(a, nights, batch);
    Strings names = {0}, requests = {0};
    EACH (entry, batch) {
        if (entry->run->setup.took_stdin)
            return FAIL(err, STATUS_INPUT,
                        "a scheduled job has no stdin. Give the command its input as an argument, or write a "
                        "plan with "
                        "\"stdin\"");
        PUSH(a, names, entry->run->record.plan.name);
        PUSH(a, requests, request_id(a, &options->request, NULL, entry->run->what, entry->run->words));
    }
    *name = join(a, names, "-");
    // Two different jobs could get the same label before either has a night in the history. So the cache
    // remembers which request has each label, and any other request gets a suffix.
    const char *id = sha256(a, bytes_of(join(a, requests, " "))), *marker;
    cache.read_only = false;
    if (!cache_path(a, &cache, format(a, "jobs/%.200s", *name), &marker, &ignored))
        return true;
    if (!path_exists(marker))
        replace_file(marker, bytes_of(id), &ignored);
    else if (!equal(read_text_or(a, marker, 1024, id), id))
        *name = format(a, "%s-%.6s", *name, id);
    return true;
}

int command_schedule(Arena *a, const Options *options, Error *err) {
    const char *name;
    LaunchdJob job = {0};
    if (!parse_time(or_else(options->at, "03:00"), &job.hour, &job.minute, err))
        return COMMAND_FAILED;
    if (!check_plans(a, options, &name, err))
        return COMMAND_FAILED;

    Json *request = json_copy(a, options->request.saved);
    put_text(request, "--notify", options->request.notify);
    PUSH(a, job.words, "run");
    push_all(a, &job.words, request_words(a, request, ""));
    job.label = format(a, "metalproof.%s", name);
    job.folder = options->command.count || is_file(LOCAL_LOCK) ? absolute(a, ".") : NULL;
    Json *root = new_object(a);
    put_text(root, "label", job.label);
    const char *plist = launchd_plist(a, &job);
    put_text(root, "plist", plist);
    fputs(options->json ? json_print(a, root) : plist, stdout);
    launchd_explain(&job);
    return STATUS_OK;
}
