#include "cli/serve_model.h"

#include "base/child.h"
#include "base/json_write.h"
#include "base/system.h"
#include "cli/options.h"
#include "plan/request_words.h"
#include "prepare/receipts.h"

bool names_a_model(Arena *a, const char *what) {
    if (path_exists(what))
        return !is_folder(what) && !names_a_bundle(a, what);
    // A path that leads nowhere is most likely a mistyped bundle, and gets the error for that.
    return ends_with(what, ".gguf") || contains(what, ":") || !contains(what, "/");
}

static bool same_option(const Json *one, const Json *other, const char *name) {
    const Json *left = member(one, name), *right = member(other, name);
    bool is_given = cJSON_IsString(left) || cJSON_GetArraySize(left);
    return is_given ? cJSON_Compare(left, right, true) : !cJSON_IsString(right) && !cJSON_GetArraySize(right);
}

// Whether an earlier run checked what `wanted` asks for. If `wanted` has no --serve, a run with llama-bench
// or llama-server will do, but not a run with Ollama.
static bool checked_the_same(const Json *receipt, const Json *wanted) {
    const Json *typed = member(receipt, "typed");
    Strings always = STRINGS("what", "words", "--guest", "--env", "--rehearsal"),
            if_given = STRINGS("--serve", "--context", "--build", "--llama", "--guest-llama");
    bool is_same = member_text(wanted, "--serve") || !equal(member_text(typed, "--serve"), "ollama");
    EACH (name, always)
        is_same &= same_option(wanted, typed, *name);
    EACH (name, if_given)
        is_same &= !member_text(wanted, *name) || same_option(wanted, typed, *name);
    return is_same;
}

// Fills in *options to serve the newest run that checked what `wanted` asks for, or fails if there is none.
// An older run is never used, since the newest may have found a fault.
static bool settle_newest(Arena *a, const Verb *serve, const Options *asked, const Json *wanted,
                          Options *options, Error *err) {
    Cache cache = {.read_only = true};
    if (!cache_find(a, &cache, err))
        return false;
    Strings paths = receipts_matching(a, &cache, checked_the_same, wanted);
    *options = (Options){.arguments = {.at = paths.at, .count = 1},
                         .request = {.guest = asked->request.guest,
                                     .ssh_config = asked->request.ssh_config,
                                     .overrides.context = asked->request.overrides.context},
                         .port = asked->port,
                         .guest_port = asked->guest_port,
                         .force = asked->force,
                         .launchd = asked->launchd};
    return paths.count ? settle_request(a, serve, options, err)
                       : FAIL(err, STATUS_EVIDENCE, "no run of this model is on record");
}

// Checks the model with `metalproof run --quick`. That runs as a child process, so that its lock is released
// before the server starts.
static int check_model(Arena *a, const Json *wanted, Error *err) {
    Command run = {.inherit_streams = true, .foreground = true};
    push_all(a, &run.argv, STRINGS(own_executable(a), "run", "--quick"));
    push_all(a, &run.argv, request_words(a, wanted, ""));
    Child child;
    if (!child_run(a, &run, NULL, &child, err))
        return COMMAND_FAILED;
    if (child.exit)
        error_set(err, child.exit, "nothing is served, since the check above did not pass");
    return child.exit ? COMMAND_FAILED : STATUS_OK;
}

int serve_model(Arena *a, const Verb *serve, const Options *options, Error *err) {
    Verb plain = *serve;
    plain.takes_certificate = false;
    Options asked = *options, settled;
    if (!settle_request(a, &plain, &asked, err))
        return COMMAND_FAILED;
    Json *wanted = json_copy(a, asked.request.saved);
    put_text(wanted, "what", request_spelling(a, asked.arguments.at[0]));
    // The server's arguments are checked by timing the server itself.
    if (asked.command.count && !asked.request.serve && !starts_with(asked.arguments.at[0], "ollama:"))
        put_text(wanted, "--serve", "llama-server");

    bool holds = false;
    Options unforced = asked;
    unforced.force = false;
    if (!asked.launchd && !serve_check_port(&asked, &(int){0}, err))
        return COMMAND_FAILED;
    if (settle_newest(a, serve, &unforced, wanted, &settled, err)) {
        int status = serve_bundle(a, &settled, &holds, err);
        if (holds || status != COMMAND_FAILED || err->status == STATUS_INPUT || err->status >= STATUS_SIGNAL)
            return status;
    }
    inform("Checking the model first, since %s", rest_of_line(a, err->message));
    if (check_model(a, wanted, err) != STATUS_OK || !settle_newest(a, serve, &asked, wanted, &settled, err))
        return COMMAND_FAILED;
    return command_serve(a, &settled, err);
}
