#include "cli/serve_model.h"

#include "base/child.h"
#include "base/json_write.h"
#include "base/system.h"
#include "cli/options.h"
#include "collect/run.h"
#include "plan/request_words.h"
#include "prepare/receipts.h"

static bool same_member(const Json *one, const Json *other, const char *name) {
    const Json *left = member(one, name), *right = member(other, name);
    bool is_given = cJSON_IsString(left) || cJSON_GetArraySize(left);
    return is_given ? cJSON_Compare(left, right, true) : !cJSON_IsString(right) && !cJSON_GetArraySize(right);
}

static const Json *pinned_files(const Json *receipt) {
    return member(member(receipt, "pins"), "models");
}

static const Json *pinned_model(const Json *receipt) {
    return member(pinned_files(receipt), or_else(member_text(member(receipt, "plan"), "model"), ""));
}

// Whether the run had the same model, by its hash, in the same guest.
static bool ran_the_same_model(const Json *receipt, const Json *wanted) {
    return same_member(pinned_model(wanted), pinned_model(receipt), "sha256") &&
           same_member(member(wanted, "typed"), member(receipt, "typed"), "--guest");
}

// Whether the run checked all that `wanted` asks for. The same words are not enough, since a name may since
// have come to mean another file. llama-server serves the model of a plain run too.
static bool checked_the_same(const Json *receipt, const Json *wanted) {
    const Json *typed = member(receipt, "typed"), *asked = member(wanted, "typed"), *file;
    Strings always = STRINGS("what", "plan_sha256", "words", "--guest", "--rehearsal"),
            if_given = STRINGS("--serve", "--context", "--build", "--llama", "--guest-llama");
    bool is_same = member_text(asked, "--serve") || !equal(member_text(typed, "--serve"), "ollama");
    EACH (name, always)
        is_same &= same_member(asked, typed, *name);
    EACH (name, if_given)
        is_same &= !member_text(asked, *name) || same_member(asked, typed, *name);
    cJSON_ArrayForEach (file, pinned_files(wanted))
        is_same &= cJSON_Compare(file, member(pinned_files(receipt), file->string), true);
    return is_same && same_member(member(wanted, "plan"), member(receipt, "plan"), "env");
}

// Sets *wanted to the receipt that a run of this request would leave.
static bool foresee_receipt(Arena *a, const Options *asked, const Json **wanted, Error *err) {
    Cache cache = {0};
    Machines machines = {.arena = a, .request = &asked->request, .cache = &cache};
    if (!cache_find(a, &cache, err))
        return false;
    Run *run = run_new(&machines, asked->arguments.at[0], asked->command);
    if (!run_load(run, err))
        return false;
    Json *receipt = setup_receipt(&run->setup);
    put_copy(receipt, "typed", run_typed(run));
    *wanted = receipt;
    return true;
}

// Fails if a run of the model that is newer than `path` was rejected, whatever its settings were.
static bool check_no_later_fault(Arena *a, const Cache *cache, const Json *wanted, const char *path,
                                 Error *err) {
    Strings newest_first = receipts_matching(a, cache, ran_the_same_model, wanted);
    EACH (later, newest_first) {
        if (equal(*later, path))
            break;
        Arena scratch = {0};
        Bundle bundle;
        bool is_rejected =
            bundle_open(&scratch, *later, &bundle, &(Error){0}) && bundle.judgement.verdict == REJECTED;
        arena_free(&scratch);
        if (is_rejected)
            return FAIL(err, STATUS_EVIDENCE, "a later run of this model was rejected: %s", *later);
    }
    return true;
}

// Sets *options to serve the newest run that checked what is wanted. False if there is none. An older run is
// never used, since the newest may have found a fault.
static bool settle_newest(Arena *a, const Verb *serve, const Options *asked, const Json *wanted,
                          Options *options, Error *err) {
    Cache cache = {.read_only = true};
    if (!cache_find(a, &cache, err))
        return false;
    Strings paths = receipts_matching(a, &cache, checked_the_same, wanted);
    if (!paths.count)
        return FAIL(err, STATUS_EVIDENCE, "no run of this model with these settings is on record");
    *options = (Options){.arguments = {.at = paths.at, .count = 1},
                         .request = {.guest = asked->request.guest,
                                     .ssh_config = asked->request.ssh_config,
                                     .model = asked->request.model,
                                     .overrides.context = asked->request.overrides.context},
                         .port = asked->port,
                         .guest_port = asked->guest_port,
                         .force = asked->force,
                         .launchd = asked->launchd};
    return check_no_later_fault(a, &cache, wanted, paths.at[0], err) &&
           settle_request(a, serve, options, err);
}

// Checks the model with `metalproof run --quick`. That runs as a child process, so that its lock is released
// before the server starts.
static bool check_model(Arena *a, const Options *asked, Error *err) {
    Json *request = json_copy(a, asked->request.saved);
    put_text(request, "what", request_spelling(a, asked->arguments.at[0]));
    Command run = {.inherit_streams = true, .inherit_stderr = true, .foreground = true};
    push_all(a, &run.argv, STRINGS(own_executable(a), "run", "--quick"));
    push_all(a, &run.argv, request_words(a, request, ""));
    Child child;
    if (!child_run(a, &run, NULL, &child, err))
        return false;
    bool has_bundle = child.exit == STATUS_EVIDENCE || child.exit == STATUS_INCONCLUSIVE;
    return !child.exit || (asked->force && has_bundle) ||
           FAIL(err, child.exit, "nothing is served, since the check above did not pass");
}

int serve_model(Arena *a, const Verb *serve, const Options *options, Error *err) {
    Verb plain = *serve;
    plain.takes_certificate = false;
    Options asked = *options, settled;
    // The server's arguments are checked by timing the server itself.
    if (asked.command.count && !asked.request.serve && !starts_with(asked.arguments.at[0], "ollama:"))
        asked.request.serve = "llama-server";
    const Json *wanted;
    if (!settle_request(a, &plain, &asked, err) || !foresee_receipt(a, &asked, &wanted, err))
        return COMMAND_FAILED;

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
    if (!check_model(a, &asked, err) || !settle_newest(a, serve, &asked, wanted, &settled, err))
        return COMMAND_FAILED;
    return command_serve(a, &settled, err);
}
