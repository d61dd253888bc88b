// `serve`: what a bundle certified, kept running.
#include "base/clock.h"
#include "commands/options.h"
#include "engine/engine.h"
#include "exec/serving.h"
#include "report/launchd.h"
#include "report/run.h"
#include "report/wording.h"

#include <stdio.h>

static bool check_servable(Arena *a, const Options *options, Error *err) {
    const Judgement *j = &options->bundle->judgement;
    const char *path = options->arguments.at[0];
    if (!engine_of(j->plan)->has_gguf_model)
        return FAIL(err, STATUS_INPUT,
                    "%s measured no GGUF model, so there is nothing to serve. To run a program of yours "
                    "under the shim, use `metalproof exec`",
                    path);
    bool is_fit = j->verdict == CERTIFIED || j->verdict == REHEARSAL;
    if (!is_fit && !options->force)
        return FAIL(err, STATUS_EVIDENCE,
                    "%s is %s, not certified: %s.\nNext: %s\nTo serve it anyway, add --force", path,
                    verdict_names[j->verdict], describe(a, j->cause), next_step(j, path, false));
    if (!is_fit)
        inform("warning: %s is %s, not certified: %s", path, verdict_names[j->verdict],
               describe(a, j->cause));
    if (j->plan->rehearsal)
        inform("This is a rehearsal. Nothing that it serves is certified.");
    if (options->command.count || options->request.overrides.env.count)
        inform("warning: the server's further arguments and variables were not certified");
    return true;
}

static void print_job(Arena *a, const Options *options) {
    const char *port = format(a, "%d", options->port ? options->port : USUAL_PORT);
    LaunchdJob job = {
        .label = format(a, "metalproof.serve.%s", port), .folder = absolute(a, "."), .keeps_running = true};
    push_all(a, &job.words, STRINGS("serve", absolute(a, options->arguments.at[0]), "--port", port));
    push_all(a, &job.words, options->words);
    if (options->force)
        PUSH(a, job.words, "--force");
    push_after_dashes(a, &job.words, options->command);
    fputs(launchd_plist(a, &job), stdout);
    launchd_explain(&job);
}

int command_serve(Arena *a, const Options *options, Error *err) {
    Cache cache = {0};
    Machines machines = {.arena = a, .request = &options->request, .cache = &cache};
    if (!check_servable(a, options, err) || !cache_find(a, &cache, err))
        return COMMAND_FAILED;
    Serving serving = {.machines = &machines,
                       .certified = &options->bundle->judgement,
                       .describe = describe,
                       .bundle = options->arguments.at[0],
                       .arguments = options->command,
                       .port = options->port,
                       .force = options->force};
    if (!serving_check_arguments(&serving, err))
        return COMMAND_FAILED;
    if (options->launchd) {
        print_job(a, options);
        return STATUS_OK;
    }
    catch_stop_signals();
    serving_run(&serving, err);
    machines_close(&machines);
    return COMMAND_FAILED;
}
