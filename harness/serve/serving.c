#include "serve/serving.h"

#include "base/withheld.h"
#include "collect/probes.h"
#include "engines/server/io/requests.h"
#include "engines/server/io/session.h"
#include "engines/server/io/staging.h"
#include "judge/checks.h"
#include "judge/judge.h"
#include "judge/process_facts.h"
#include "serve/guest_port.h"
#include "serve/listening.h"

#include <math.h>
#include <stdio.h>

bool serving_check_arguments(const Serving *s, Error *err) {
    Run *run;
    return certificate_load(s, true, &run, err);
}

// Fails with `fault`, which says how this differs from what was certified. With --force it only warns.
static bool allow(const Serving *s, const char *fault, Error *err) {
    if (s->force)
        inform("warning: %s", fault);
    return s->force || FAIL(err, STATUS_SYSTEM,
                            "%s.\nSo nothing is served. See `metalproof doctor --guest %s`, or add --force",
                            fault, s->machines->request->guest);
}

// Runs the probes to check that the device reports the certified capabilities. The shim's status line is not
// enough, since it only says what the shim tried to do.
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
                 format(a, "the device does not report the capabilities that were certified (%s)",
                        s->describe(a, found)),
                 err);
}

// Checks the server's log as the judge checks a trial's: that the shim loaded, that the layers are on the
// GPU, and so on.
static bool check_at_work(const Serving *s, const Record *record, const char *log, Error *err) {
    Arena *a = s->machines->arena;
    Judgement j = judge(a, record);
    ParsedProcess seen = observe(
        a, record, &(Process){.kind = KIND_WARM_UP, .arm = role_names[UNLOCKED], .out = "", .err = log});
    seen.failure = NULL;
    seen.who.is_served = true;
    facts_prove(&j, &seen);
    if (seen.capabilities.gpu_error && !allow(s, "the server has logged a failure on the GPU", err))
        return false;
    static const ProcessFact logged[] = {SHOWS_SHIM,   SHOWS_NO_SETTINGS_FILE, SHOWS_LAYERS,
                                         SHOWS_DEVICE, SHOWS_FAMILY,           SHOWS_GRAPH};
    for (size_t i = 0; i < COUNT(logged); i++) {
        const Finding *fact = seen.facts[logged[i]];
        if (fact && fact->status != PASSED && !allow(s, s->describe(a, fact), err))
            return false;
    }
    return true;
}

// The context for one request, in tokens.
static int context_to_serve(const Serving *s, const Run *run) {
    int own = served_own_context(run->setup.arena, &run->record.plan),
        asked = s->machines->request->overrides.context;
    int usual = (int)fmax(LEAST_SERVED_CONTEXT, s->certified->checked_context);
    return (int)fmin(own ? own : asked ? asked : usual, served_model_context(&run->staging));
}

// The server takes the next free port if its own is in use. That will not do if the user chose the port.
static bool check_guest_port(const Serving *s, const Listening *l, Error *err) {
    return !s->guest_port || s->guest_port == l->guest_port ||
           FAIL(err, STATUS_SYSTEM, "port %d is in use in the guest; choose another with --guest-port",
                s->guest_port);
}

// Returns the NAME=VALUE variable that points a client in the guest at the server.
static const char *client_variable(Arena *a, const Plan *plan, int port) {
    return format(
        a, is_served_by_ollama(plan) ? "OLLAMA_HOST=127.0.0.1:%d" : "OPENAI_BASE_URL=http://127.0.0.1:%d/v1",
        port);
}

static void announce(const Serving *s, const Run *run, const Listening *l, int context) {
    Arena *a = l->arena;
    int checked = s->certified->checked_context;
    const char *lines = format(a,
                               "Serving at http://127.0.0.1:%d\n"
                               "  Model         %s, with an OpenAI-style API under /v1\n"
                               "  Context       %s for a request, and %s checked\n"
                               "  In the guest  http://127.0.0.1:%d\n"
                               "  Log           %s\n",
                               l->port, served_name(a, &run->record.plan),
                               context < MAX_CONTEXT ? format(a, "%d tokens", context) : "the model's whole",
                               checked ? format(a, "%d", checked) : "none", l->guest_port, l->log_path);
    fputs(without_withheld(a, lines), stdout);
    if (s->folder)
        printf("  Certificate   %s\n", s->bundle);
    printf("For a client inside the VM: export %s\n", client_variable(a, &run->record.plan, l->guest_port));
    fflush(stdout);
}

static bool serve(const Serving *s, Run *run, int port, Error *err) {
    Arena *a = s->machines->arena;
    const Plan *plan = &run->record.plan;
    const RunMachine *guest = machine_in_role(s->machines, MACHINE_GUEST);
    const StagedBuild *build = arm_build(&run->staging, &plan->core[UNLOCKED]);
    ServedWork work = {.context = context_to_serve(s, run),
                       .without_flash_attention = was_timed_without_flash_attention(s->certified)};
    SupervisedSpec spec = {.scratch = guest->scratch,
                           .mark = guest->owner,
                           .base_environment = !guest->target.local,
                           .env = program_environment(a, &run->staging, &plan->core[UNLOCKED], build),
                           .argv = served_command(a, plan, build, work),
                           .timeout = INFINITY};
    int in_guest = guest->target.local ? port : s->guest_port;
    if (!guest->target.local && !in_guest && !guest_port_claim(a, run->setup.cache, port, &in_guest, err))
        return false;
    PUSH(a, spec.env, format(a, "METALPROOF_PORT=%d", in_guest));
    Listening l = {.arena = a,
                   .guest = guest,
                   .log_path = format(a, "%s/logs/serve-%d.log", run->setup.cache->folder, port),
                   .port = port};
    if (!session_begin(a, &run->staging, &plan->core[UNLOCKED], NULL, &spec, err) ||
        !listening_start(&l, &spec, err))
        return false;
    bool works = listening_greet(&l, server_greeting(a, plan), err) && check_guest_port(s, &l, err) &&
                 check_at_work(s, &run->record, buffer_text(&l.early_log), err);
    if (works) {
        // The context is read from the log, since the user's own arguments may have divided it among slots.
        announce(s, run, &l,
                 (int)fmin(work.context, leading_number(served_logged_context(buffer_text(&l.early_log)))));
        listening_wait(&l);
        error_set(err, STATUS_SYSTEM, "the server has ended by itself. Read its log, and serve it again");
    }
    if (listening_end(&l, err))
        error_append(err, "\nThe server's log is in %s", l.log_path);
    return works;
}

bool serving_run(const Serving *s, int port, Error *err) {
    Run *run;
    return certificate_stage(s, true, &run, err) && check_raised(s, run, err) && serve(s, run, port, err);
}
