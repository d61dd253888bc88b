// This file runs one process at a time, and takes readings around it with watch.c. An engine's hooks may add
// steps before and after the process, such as giving a command a folder of its own
// (engines/command/io/trial_folder.sh).
#include "collect/collector.h"

#include "base/clock.h"
#include "collect/progress.h"
#include "engine/engine.h"
#include "prepare/engine_io.h"
#include "prepare/staging.h"
#include "remote/vm.h"

#include <math.h>

static Sampler *sampler_of(Collector *c, const RunMachine *machine) {
    EACH (sampler, c->samplers)
        if ((*sampler)->machine == machine)
            return *sampler;
    Arena *a = c->staging->setup->arena;
    PUSH(a, c->samplers, NEW(a, Sampler, 1));
    LAST(c->samplers)->machine = machine;
    return LAST(c->samplers);
}

TrialWatch collector_watch(Arena *a, Collector *c, const RunMachine *running) {
    TrialWatch watch = {.running = running, .record = c->record, .log.arena = a};
    const RunMachine *guest = machine_in_role(c->staging->machines, MACHINE_GUEST);
    EACH (machine, c->staging->machines->all)
        if ((*machine)->open && !(*machine)->is_resting &&
            (*machine == running || (*machine)->role != MACHINE_OTHER)) {
            watch.samplers[watch.count] = sampler_of(c, *machine);
            watch.samplers[watch.count++]->usage.guest_is_stopped = guest && guest->is_resting;
        }
    return watch;
}

void collector_close(Collector *c) {
    EACH (sampler, c->samplers)
        sampler_close(*sampler);
    if (c->lost.arm)
        collector_add(c, &c->lost);
    c->lost.arm = NULL;
}

bool collector_turn_to(Collector *c, const Arm *arm, Error *err) {
    Machines *machines = c->staging->machines;
    RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    if (!c->record->host_apart || !guest || guest->is_resting == runs_apart(c->record, arm))
        return true;
    sampler_close(sampler_of(c, guest));
    c->has_waited = false;
    if (guest->is_resting)
        return machine_wake(machines, guest, err);
    if (!vm_is_ours_alone(c->staging->setup->arena, &guest->target.vm))
        inform("warning: someone else is using %s, so it keeps running while the host is measured",
               guest->target.spec);
    machine_rest(guest);
    return true;
}

// Decides how long to wait for calm. A guest that has just booted has bursts of load, so its calm must last a
// while to count. A machine that has not been calm once in this run is probably in use, so the wait is short.
// It is also short when the harness runs inside the guest, since the speeds are then rough in any case.
static CalmWait calm_wait(const Collector *c) {
    enum { YOUNG_SECONDS = 600, LASTING_SECONDS = 15, SHORT_PATIENCE = 20 };
    const RunMachine *guest = machine_in_role(c->staging->machines, MACHINE_GUEST);
    bool sees_host = record_host(c->record);
    bool is_young =
        guest && sees_host && !guest->is_resting && clock_awake() - guest->booted_at < (int)YOUNG_SECONDS;
    return (CalmWait){.longest = c->cannot_certify ? 0 : c->record->plan.limits.calm_seconds,
                      .patience = c->was_calm && sees_host ? INFINITY : (double)SHORT_PATIENCE,
                      .guest_is_young = is_young,
                      .lasting = c->was_disturbed || (is_young && !c->has_waited) ? LASTING_SECONDS : 0,
                      .lasting_after_disturbance = is_young ? LASTING_SECONDS : 0};
}

static bool read_before(Collector *c, ProcessKind kind, TrialWatch *watch, Error *err) {
    const Plan *plan = &c->record->plan;
    if (plan->rehearsal || kind != KIND_TRIAL)
        return watch_read(watch, PHASE_BEFORE, err);
    const char *trouble;
    if (!watch_wait_for_calm(watch, calm_wait(c), c->describe, &trouble, err))
        return false;
    c->has_waited = true;
    c->was_disturbed = false;
    c->was_calm |= !trouble;
    if (trouble && !c->cannot_certify)
        inform("  not idle: %s", trouble);
    // If the machine is still busy after the wait, repeating the round won't help either.
    c->cannot_certify |= trouble && (!c->was_calm || plan->limits.calm_seconds > 0);
    return true;
}

// Chooses which machines to take readings of during a process. During a warm-up only the host is read, and
// only if it is a Mac, to learn how much GPU time the process used.
static TrialWatch watch_for(Arena *a, Collector *c, ProcessKind kind, const RunMachine *running) {
    if (kind == KIND_TRIAL || kind == KIND_CONTEXT)
        return collector_watch(a, c, running);
    TrialWatch watch = {
        .running = running, .record = c->record, .only_counts_gpu_time = true, .log.arena = a};
    const RunMachine *host = machine_in_role(c->staging->machines, MACHINE_HOST);
    if (kind == KIND_WARM_UP && host && host->os == &os_macos)
        watch.samplers[watch.count++] = sampler_of(c, host);
    return watch;
}

// A remote arm can't inherit the user's variables. So if there is one, no arm inherits them, which keeps the
// arms alike.
static bool has_remote_arm(const Collector *c) {
    EACH (arm, c->record->plan.arms)
        if (!machine_named(c->staging->machines, arm->machine)->target.local)
            return true;
    return false;
}

static bool prepare_process(Arena *a, Collector *c, const Engine *engine, const Arm *arm, Process *process,
                            SupervisedSpec *spec, Error *err) {
    const Plan *plan = &c->record->plan;
    const RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    bool gets_base_environment = engine && engine->gets_base_environment;
    process->base_environment = gets_base_environment && has_remote_arm(c);
    *spec = (SupervisedSpec){.scratch = machine->scratch,
                             .mark = gets_base_environment ? machine->owner : NULL,
                             .base_environment = process->base_environment,
                             .env = process->env,
                             .argv = process->argv,
                             .timeout = plan->limits.timeout_seconds};
    return !engine || !io_of(engine)->before_process ||
           io_of(engine)->before_process(a, c->staging, arm, process, spec, err);
}

// Keeps a process whose connection was lost. The guest may have panicked, so the judge must see this when the
// run is resumed.
static void remember_lost(Collector *c, const Process *process, const Supervised *running) {
    Arena *a = c->staging->setup->arena;
    size_t number = c->record->trials.count + c->record->untimed.count;
    c->lost = (Process){.id = format(a, "lost%zu-%s", number, process->arm),
                        .kind = process->kind,
                        .arm = process->arm,
                        .label = text_copy(a, process->label),
                        .round = process->round,
                        .attempt = process->attempt,
                        .group = process->group,
                        .argv = copy_strings(a, process->argv),
                        .env = copy_strings(a, process->env),
                        .base_environment = process->base_environment,
                        .exit = -1,
                        .stopped = CONNECTION_LOST,
                        .started = process->started,
                        .seconds = running->ended - running->began,
                        .cpu_seconds = NAN,
                        .slept_seconds = process->slept_seconds,
                        .out = "",
                        .err = text_copy(a, running->err)};
}

// Ends the run after several timeouts in a row, unless the latest was under the shim. Otherwise work that is
// simply too long would wait out the limit in every arm and every try.
static bool check_timeouts(Collector *c, const Arm *arm, const Process *process, Error *err) {
    enum { MOST_IN_A_ROW = 3 };
    c->timeouts = process->stopped == STOPPED_FOR_TIME ? c->timeouts + 1 : 0;
    // A plan without trials goes on, since each process tests a different kernel, and the report names those
    // that hang.
    return c->timeouts < MOST_IN_A_ROW || arm->shimmed || !plan_has_trials(&c->record->plan) ||
           FAIL(err, STATUS_SYSTEM,
                "%d processes in a row reached the time limit of %.0f s. If the work needs longer, raise "
                "--timeout",
                c->timeouts, c->record->plan.limits.timeout_seconds);
}

bool collector_run(Arena *a, Collector *c, const Engine *engine, const Arm *arm, Process *process,
                   Error *err) {
    const Record *record = c->record;
    RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    SupervisedSpec spec;
    // Only the plan's own program stops or starts the VM here. A probe loads no model, so the VM may stay up
    // during the host's probe. The code that runs scorers calls collector_turn_to itself.
    if (engine && !collector_turn_to(c, arm, err))
        return false;
    if (!prepare_process(a, c, engine, arm, process, &spec, err))
        return false;
    TrialWatch watch = watch_for(a, c, process->kind, machine);
    double asked_at = clock_awake();
    if (watch.count && !read_before(c, process->kind, &watch, err))
        return false;
    process->waited_seconds = watch.count ? clock_awake() - asked_at : 0;

    double asleep = clock_asleep();
    process->arm = arm->name;
    process->started = clock_wall() - record->began;
    Supervised running;
    if (!supervised_start(a, &machine->target, &spec, &running, err))
        return false;
    watch_process(&watch, &running);
    bool has_ended = supervised_finish(a, &running, err);
    process->slept_seconds = fmax(0, clock_asleep() - asleep);
    if (!has_ended && err->status < STATUS_SIGNAL)
        remember_lost(c, process, &running);
    if (!has_ended)
        return false;
    if (!watch_read(&watch, PHASE_AFTER, err))
        return false;

    process->exit = running.exit;
    process->stopped = running.stopped;
    process->seconds = running.ended - running.began;
    process->cpu_seconds = running.cpu_seconds;
    process->out = running.out;
    process->err = running.err;
    process->readings = watch.log.data;
    if (!check_timeouts(c, arm, process, err))
        return false;
    return !engine || !io_of(engine)->after_process ||
           io_of(engine)->after_process(a, c->staging, arm, &running, process, err);
}

void collector_add(Collector *c, const Process *process) {
    Arena *a = c->staging->setup->arena;
    c->is_full = c->is_full || !record_size_admit(&c->size, c->record, process);
    if (c->is_full)
        return;
    Process kept = *process;
    kept.id = text_copy(a, kept.id);
    kept.label = text_copy(a, kept.label);
    kept.argv = copy_strings(a, kept.argv);
    kept.env = copy_strings(a, kept.env);
    kept.out = text_copy(a, kept.out);
    kept.err = text_copy(a, kept.err);
    kept.readings = text_copy(a, kept.readings);
    kept.written = text_copy(a, kept.written);
    kept.logits.sha256 = text_copy(a, kept.logits.sha256);
    Processes *list = kept.kind == KIND_TRIAL ? &c->record->trials : &c->record->untimed;
    PUSH(a, *list, kept);
}

const char *untimed_id(Arena *a, const Record *record, ProcessKind kind, const Arm *arm, const char *label) {
    int tries = 1;
    EACH (process, record->untimed)
        tries += process->kind == kind && equal(process->arm, arm->name) && equal(process->label, label);
    return format(a, "%s-%s%s%s%s", kind_names[kind], arm->name, label ? "-" : "", or_else(label, ""),
                  tries > 1 ? format(a, "-try%d", tries) : "");
}

bool run_outside_rounds(Arena *a, Collector *c, const Arm *arm, const char *flag, Process *process,
                        Error *err) {
    if (!trial_command(a, c->staging, arm, process->group, process, err))
        return false;
    if (flag)
        PUSH(a, process->argv, flag);
    return collector_run(a, c, c->record->plan.engine, arm, process, err);
}

bool collect_untimed(Collector *c, ProcessKind kind, const Arm *arm, Error *err) {
    Arena a = {0};
    Process process = {.id = untimed_id(&a, c->record, kind, arm, NULL), .kind = kind};
    show_step(c->record, "%s  %s",
              kind == KIND_NO_TENSOR_PATH ? "untimed run, without tensor kernels" : "untimed run", arm->name);
    bool ok = run_outside_rounds(&a, c, arm, NULL, &process, err);
    if (ok)
        collector_add(c, &process);
    arena_free(&a);
    return ok && checkpoint_save(c->checkpoint, c->record, err);
}
