// `serve`: keeps a server running with the model and the set-up that a bundle certified.
#include "base/clock.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/stop.h"
#include "commands/options.h"
#include "engines/server/served.h"
#include "report/launchd.h"
#include "report/next_step.h"
#include "report/wording.h"
#include "serve/listening.h"
#include "serve/serving.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static bool check_servable(Arena *a, const Options *options, Error *err) {
    const Judgement *j = &options->bundle->judgement;
    const char *path = options->arguments.at[0];
    if (!j->plan->engine->has_gguf_model)
        return FAIL(err, STATUS_INPUT,
                    "%s measured no GGUF model, so there is nothing to serve. To run a program of yours "
                    "under the shim, use `metalproof exec`",
                    path);
    bool is_fit = j->works == WORKS_YES || j->verdict == REHEARSAL;
    const char *why = describe(a, either(j->why_unsure, j->cause));
    if (!is_fit && !options->force)
        return FAIL(
            err, STATUS_EVIDENCE,
            "%s is %s, and does not show that the shim works: %s.\nNext: %s\nTo serve it anyway, add --force",
            path, verdict_names[j->verdict], why, next_step(j, path, false));
    if (!is_fit)
        inform("warning: %s is %s, and does not show that the shim works: %s", path,
               verdict_names[j->verdict], why);
    if (j->plan->rehearsal)
        inform("This is a rehearsal. Nothing that it serves is certified.");
    if (options->command.count || options->request.overrides.env.count)
        inform("warning: the arguments and variables that you added for the server were not certified");
    return true;
}

static void print_job(Arena *a, const Options *options) {
    const char *port = format(a, "%d", options->port ? options->port : USUAL_PORT);
    LaunchdJob job = {.label = format(a, "metalproof.serve.%s", port),
                      .folder = options->command.count ? absolute(a, ".") : NULL,
                      .keeps_running = true};
    Json *request = json_copy(a, options->request.saved);
    put_text(request, "--job", "");
    put_text(request, "--port", port);
    put_text(request, "--guest-port", options->guest_port ? format(a, "%d", options->guest_port) : NULL);
    put_text(request, "--force", options->force ? "" : NULL);
    PUSH(a, job.words, "serve");
    push_all(a, &job.words, request_words(a, request, ""));
    const Json *file;
    cJSON_ArrayForEach (file, member(options->request.recalled, "given"))
        PUSH(a, job.other_paths, or_else(cJSON_GetStringValue(file), ""));
    cJSON_ArrayForEach (file, member(options->request.recalled, "options"))
        if (among(file->string, "--llama --shim"))
            PUSH(a, job.other_paths, or_else(cJSON_GetStringValue(file), ""));
    fputs(launchd_plist(a, &job), stdout);
    launchd_explain(&job);
}

static Serving serving_of(const Options *options, Machines *machines) {
    machines->request = &options->request;
    return (Serving){.machines = machines,
                     .certified = &options->bundle->judgement,
                     .describe = describe,
                     .bundle = options->bundle_path,
                     .folder = options->folder,
                     .arguments = options->command,
                     .port = options->port,
                     .guest_port = options->guest_port,
                     .force = options->force};
}

// Serves the newest certificate whose files and machines are unchanged. It falls back only to certificates of
// the same model, since clients must not get a different model at the same address. If none qualifies, `err`
// has the error for the newest.
static bool serve_first_that_holds(const Options *options, Machines *machines, int port, bool *holds,
                                   Error *err) {
    Arena *a = machines->arena;
    Error *older = NEW(a, Error, 1);
    const char *model = served_name(a, options->bundle->judgement.plan);
    for (const Options *choice = options; choice && keep_going(err); choice = choice->older) {
        if (!equal(served_name(a, choice->bundle->judgement.plan), model))
            continue;
        Serving serving = serving_of(choice, machines);
        if (!certificate_holds(&serving, choice == options ? err : older))
            continue;
        *holds = true;
        if (choice != options)
            inform("An earlier certificate is served, since %s", rest_of_line(a, err->message));
        return serving_run(&serving, port, err);
    }
    return false;
}

// Returns the path of the file that records our last refusal to serve, for backing off. launchd restarts a
// failed job every minute, and each attempt would boot the VM only to refuse again. The file holds "TIME
// PAUSE": when we last refused, and how many seconds to wait. The pause starts short, since the fault may be
// temporary, and grows with each refusal.
static const char *refusal_path(Arena *a, const Cache *cache, const Options *options) {
    const char *asked = format(a, "%s %d %s", absolute(a, options->bundle_path), options->force,
                               request_line(a, options->request.saved, ""));
    return format(a, "%s/logs/refused-%.12s", cache->folder, sha256(a, bytes_of(asked)));
}

static double pause_after(const char *remembered) {
    return leading_number(text_after(remembered, " "));
}

static bool is_due_again(Arena *a, const char *refusal, Error *err) {
    const char *remembered = read_text_or(a, refusal, 64, NULL);
    double age = clock_wall() - leading_number(remembered);
    return !(age >= 0 && age < pause_after(remembered)) ||
           FAIL(err, STATUS_SYSTEM,
                "the server was refused a short while ago, for the reason above in this log, so it is not "
                "tried again yet. To try again now, delete %s",
                refusal);
}

static void remember_refusal(Arena *a, const char *refusal) {
    enum { FIRST_PAUSE = 120, LONGEST_PAUSE = 6 * 3600 };
    double pause =
        fmin(LONGEST_PAUSE, fmax(FIRST_PAUSE, 4 * pause_after(read_text_or(a, refusal, 64, NULL))));
    Error ignored;
    if (make_private_folder(parent_of(a, refusal), &ignored))
        write_file(refusal, bytes_of(format(a, "%.0f %.0f\n", clock_wall() - 1, pause)), &ignored);
}

bool serve_check_port(const Options *options, int *port, Error *err) {
    int in_guest = equal(options->request.guest, "local") ? options->guest_port : 0;
    if (in_guest && options->port && options->port != in_guest)
        return FAIL(err, STATUS_INPUT,
                    "with --guest local there is only one port, so leave out --guest-port");
    return listening_choose_port(in_guest ? in_guest : options->port, port, err);
}

int serve_bundle(Arena *a, const Options *options, bool *holds, Error *err) {
    Cache cache = {0};
    Machines machines = {.arena = a, .cache = &cache};
    Serving newest = serving_of(options, &machines);
    if (!check_servable(a, options, err) || !cache_find(a, &cache, err) ||
        !serving_check_arguments(&newest, err))
        return COMMAND_FAILED;
    if (options->launchd) {
        print_job(a, options);
        return STATUS_OK;
    }
    const char *refusal = refusal_path(a, &cache, options);
    int port;
    if ((options->job && !is_due_again(a, refusal, err)) || !serve_check_port(options, &port, err))
        return COMMAND_FAILED;
    catch_stop_signals();
    bool has_served = serve_first_that_holds(options, &machines, port, holds, err);
    machines_close(&machines);
    if (options->job && !has_served && err->status < STATUS_SIGNAL)
        remember_refusal(a, refusal);
    else
        unlink(refusal);
    return COMMAND_FAILED;
}

int command_serve(Arena *a, const Options *options, Error *err) {
    return serve_bundle(a, options, &(bool){false}, err);
}
