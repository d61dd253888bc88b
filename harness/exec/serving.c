#include "exec/serving.h"

#include "base/withheld.h"
#include "collect/collector.h"
#include "engine/engine.h"
#include "engine/llama_flags.h"
#include "judge/checks.h"
#include "judge/judge.h"
#include "judge/process_facts.h"
#include "remote/ssh.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

// The port that a loopback socket got when it asked for `port`; or 0.
static int try_port(int port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0)
        return 0;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    bool bound = bind(fd, (struct sockaddr *)&address, size) == 0 &&
                 getsockname(fd, (struct sockaddr *)&address, &size) == 0;
    close(fd);
    return bound ? ntohs(address.sin_port) : 0;
}

static bool choose_port(int asked, int *port, Error *err) {
    *port = try_port(asked ? asked : USUAL_PORT);
    if (!*port && !asked)
        *port = try_port(0);
    return *port || FAIL(err, STATUS_SYSTEM,
                         "port %d is in use, or not yours to use; choose another with --port", asked);
}

static void note_change(Arena *a, Strings *changes, const char *what, const char *was, const char *is) {
    if (!equal(was, is))
        PUSH(a, *changes,
             format(a, "the %s (%.40s, now %.40s)", what, or_else(was, "unknown"), or_else(is, "unknown")));
}

// Staging would refuse a file that is not the pinned one. Pinned afresh, it shows as a change like any other.
static bool pin_files_as_they_are(Setup *setup, Error *err) {
    Pairs wanted = plan_models(setup->arena, setup->plan);
    EACH (entry, wanted)
        EACH (pin, setup->lock.models) {
            const char *path = model_given(setup, entry->key);
            ModelPin now = {.name = pin->name};
            if (!equal(pin->name, entry->value) || !path || pin->folder)
                continue;
            if (!model_pin(setup->arena, setup->cache, path, &now, err))
                return false;
            if (!equal(model_digest(setup->arena, &now), model_digest(setup->arena, pin)))
                *pin = now;
        }
    return true;
}

static const char *server_of(const Serving *s) {
    const Plan *plan = s->certified->plan;
    return engine_of(plan)->serves ? plan->runner : USUAL_SERVER;
}

// The picture was only ever a request, so a server must not stop for want of that file.
static bool leave_out_picture(Setup *setup, Error *err) {
    if (!pair_value(setup->plan->files, "image"))
        return true;
    Json *document = json_copy(setup->arena, setup->plan->source);
    cJSON_DeleteItemFromObjectCaseSensitive(member(document, "files"), "image");
    return plan_amend(setup->arena, setup->plan, document, "without its picture", err);
}

// Loads the unlocked arm alone. With `server`, the plan becomes that server's plan.
static bool load(const Serving *s, const char *server, Run **loaded, Error *err) {
    Run *run = *loaded = run_new(s->machines, s->bundle, server ? s->arguments : (Strings){0});
    Setup *setup = &run->setup;
    Request request = *setup->request;
    request.serve = server;
    request.overrides.arms = role_names[UNLOCKED];
    setup->request = NEW(setup->arena, Request, 1);
    *(Request *)setup->request = request;
    return run_load(run, err) && leave_out_picture(setup, err);
}

bool serving_check_arguments(const Serving *s, Error *err) {
    Run *run;
    return !s->arguments.count || load(s, server_of(s), &run, err);
}

static bool stage(const Serving *s, const char *server, Run **run, Error *err) {
    if (!load(s, server, run, err) || !pin_files_as_they_are(&(*run)->setup, err) ||
        !machines_open_all(s->machines, err) || !staging_place_all(&(*run)->staging, err))
        return false;
    run_record_staging(*run);
    return true;
}

// *repinned says that one of the plan's own files has changed.
static Strings changes_since(const Record *was, const Run *run, bool *repinned) {
    Arena *a = run->setup.arena;
    Strings changes = {0};
    EACH (pin, run->record.pins) {
        const Pin *old = record_pin(was, pin->what, pin->machine);
        size_t before = changes.count;
        if (!equal(pin->what, "probe"))
            note_change(a, &changes, pin->what, old ? old->start : NULL, pin->start);
        *repinned |= changes.count > before && !among(pin->what, "build shim");
    }
    const Json *note = run->setup.request->recalled;
    if (!engine_of(&was->plan)->serves)
        note_change(a, &changes, USUAL_SERVER, member_text(note, "server_digest"),
                    staging_sibling_digest(&run->staging, USUAL_SERVER));
    EACH (machine, run->record.machines) {
        const Machine *old = record_machine(was, machine->name);
        if (!old)
            continue;
        note_change(a, &changes, format(a, "%s's OS", machine->name), machine_system(a, old),
                    machine_system(a, machine));
        note_change(a, &changes, format(a, "%s's chip", machine->name), old->chip, machine->chip);
    }
    return changes;
}

static bool check_unchanged(const Serving *s, const Run *run, Error *err) {
    Arena *a = s->machines->arena;
    bool repinned = false;
    const char *changes = join(a, changes_since(s->certified->record, run, &repinned), "; ");
    if (*changes && s->force)
        inform("warning: this is not what was certified. These have changed: %s", changes);
    if (!*changes || s->force)
        return true;
    // A file that was named with --model is another model, which needs a run of its own.
    if (repinned && run->setup.request->model)
        return FAIL(err, STATUS_SYSTEM,
                    "these have changed since the bundle was sealed: %s.\nTo certify that file: metalproof "
                    "run %s --guest %s\nTo serve it anyway, add --force",
                    changes, shell_quoted(a, run->setup.request->model),
                    shell_quoted(a, machine_in_role(s->machines, MACHINE_GUEST)->target.spec));
    Strings again =
        repinned && run_typed(run).count
            ? run_typed(run)
            : STRINGS(s->bundle, "--guest", machine_in_role(s->machines, MACHINE_GUEST)->target.spec);
    return FAIL(err, STATUS_SYSTEM,
                "these have changed since the bundle was sealed: %s.\nTo certify again: metalproof run "
                "%s\nTo serve it anyway, add --force",
                changes, shell_line(a, again));
}

// `fault` is why this is not the device that was certified, or NULL.
static bool allow(const Serving *s, const char *fault, Error *err) {
    if (!fault || s->certified->plan->rehearsal)
        return true;
    if (s->force)
        inform("warning: %s", fault);
    return s->force || FAIL(err, STATUS_SYSTEM,
                            "%s, so nothing is served. See `metalproof doctor`, or add --force", fault);
}

// The shim's own line only says what the shim tried. The probes show what the device then claims.
static bool check_raised(const Serving *s, Run *run, Error *err) {
    if (s->certified->plan->rehearsal)
        return true;
    Arena *a = s->machines->arena;
    Collector collector = run_collector(run, s->describe);
    bool probed = collect_probes(&collector, err);
    collector_close(&collector);
    if (!probed)
        return false;
    Judgement j = judge(a, &run->record);
    const Finding *found = finding_of(&j, &check_capabilities);
    return found->status == PASSED ||
           allow(s,
                 format(a, "the shim has not raised the device as it was certified (%s)",
                        s->describe(a, found)),
                 err);
}

// The server owes what a trial owes, as far as its log can show before any request is timed.
static bool check_at_work(const Serving *s, const Record *record, const char *log, Error *err) {
    Arena *a = s->machines->arena;
    Judgement j = judge(a, record);
    Observed seen = observe(
        a, record, &(Process){.kind = KIND_WARM_UP, .arm = role_names[UNLOCKED], .out = "", .err = log});
    seen.failure = NULL;
    seen.who.is_served = true;
    facts_prove(&j, &seen);
    static const ProcessFact logged[] = {SHOWS_SHIM,   SHOWS_NO_SETTINGS_FILE, SHOWS_LAYERS,
                                         SHOWS_DEVICE, SHOWS_FAMILY,           SHOWS_GRAPH};
    for (size_t i = 0; i < COUNT(logged); i++) {
        const Finding *fact = seen.facts[logged[i]];
        if (!fact || fact->status == PASSED)
            continue;
        // Work that is left on the CPU is slow, and not wrong.
        bool is_only_slow =
            fact->status == UNKNOWN && (logged[i] == SHOWS_LAYERS || logged[i] == SHOWS_GRAPH);
        if (is_only_slow || s->force)
            inform("warning: %s", s->describe(a, fact));
        else
            return FAIL(err, STATUS_SYSTEM,
                        "%s.\nSo nothing is served. See `metalproof doctor`, or add --force",
                        s->describe(a, fact));
    }
    return true;
}

// Some builds of llama-bench leave flash attention off, while their server turns it on.
static bool was_timed_without_flash_attention(const Judgement *j) {
    EACH (trial, j->trials)
        EACH (row, trial->output.rows)
            if (!equal(switch_word(pair_value(row->settings, "flash_attn")), "off"))
                return false;
    return j->trials.count > 0;
}

// Passes the server's log on. Once the server answers under the shim, forwards the port and prints the URL.
static bool relay_log(const Serving *s, const Record *record, const RunMachine *guest, Supervised *server,
                      int port, Error *err) {
    Buffer early_log = {.arena = s->machines->arena};
    for (bool is_open = false, runs = true; runs;) {
        // The ready line and the log come by two pipes, so the log gets one more look after that line.
        double there = is_open ? NAN : leading_number(after_label(buffer_text(&server->child.out), "ready "));
        children_poll(&(Child *){&server->child}, 1, 0.3);
        runs = supervised_running(server);
        Arena a = {0};
        const char *log = supervised_take_log(&a, server);
        fputs(without_withheld(&a, log), stderr);
        if (!is_open)
            buffer_add(&early_log, log);
        arena_free(&a);
        if (!runs || isnan(there))
            continue;
        if (!check_at_work(s, record, buffer_text(&early_log), err) ||
            (!guest->target.local && !ssh_forward(&guest->target, port, (int)there, err)))
            return false;
        printf("Serving at http://127.0.0.1:%d\n", port);
        fflush(stdout);
        inform("The OpenAI-style API is under /v1%s. Ctrl-C stops the server.",
               equal(s->certified->plan->runner, "ollama") ? ", and the model's name is m" : "");
        is_open = true;
    }
    return true;
}

static bool serve(const Serving *s, Run *run, int port, Error *err) {
    Arena *a = s->machines->arena;
    const RunMachine *guest = machine_in_role(s->machines, MACHINE_GUEST);
    Arm arm = run->record.plan.core[UNLOCKED];
    arm.samples = 0;
    Process process = {0};
    if (!trial_command(a, &run->staging, &arm, 0, &process, err))
        return false;
    // Every build takes the variable, and an argument of the user's overrides it.
    if (was_timed_without_flash_attention(s->certified))
        PUSH(a, process.env, "LLAMA_ARG_FLASH_ATTN=off");
    if (guest->target.local)
        PUSH(a, process.env, format(a, "METALPROOF_PORT=%d", port));
    SupervisedSpec spec = {.scratch = guest->scratch,
                           .mark = guest->owner,
                           .base_environment = !guest->target.local,
                           .env = process.env,
                           .argv = process.argv,
                           .timeout = INFINITY};
    Supervised server;
    Error later;
    if (!supervised_start(a, &guest->target, &spec, &server, err))
        return false;
    bool watched = relay_log(s, &run->record, guest, &server, port, err);
    return supervised_finish(a, &server, watched ? err : &later) && watched;
}

void serving_run(const Serving *s, Error *err) {
    const Plan *plan = s->certified->plan;
    Run *run;
    int port;
    // What the bundle measured is staged first, since those are the files that it pins.
    if (!choose_port(s->port, &port, err) || !stage(s, NULL, &run, err) || !check_unchanged(s, run, err))
        return;
    if ((!engine_of(plan)->serves || s->arguments.count) && !stage(s, server_of(s), &run, err))
        return;
    if (check_raised(s, run, err) && serve(s, run, port, err))
        error_set(err, STATUS_SYSTEM, "the server has ended; its log is above");
}
