#include "collect/collector.h"

#include "base/clock.h"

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
    TrialWatch watch = {.running = running, .began = c->record->began, .log.arena = a};
    EACH (machine, c->staging->machines->all)
        if ((*machine)->open && (*machine == running || (*machine)->role != MACHINE_OTHER))
            watch.samplers[watch.count++] = sampler_of(c, *machine);
    return watch;
}

void collector_close(Collector *c) {
    EACH (sampler, c->samplers)
        sampler_close(*sampler);
}

static bool read_before(const Collector *c, TrialWatch *watch, Error *err) {
    const Plan *plan = &c->record->plan;
    if (plan->rehearsal)
        return watch_read(watch, PHASE_BEFORE, err);
    const char *trouble;
    if (!watch_wait_for_calm(watch, &plan->limits, c->is_hopeless ? 0 : plan->limits.calm_seconds,
                             c->describe, &trouble, err))
        return false;
    if (trouble && !c->is_hopeless)
        inform("  not calm: %s", trouble);
    return true;
}

bool collector_run(Arena *a, Collector *c, const Arm *arm, Process *process, Error *err) {
    const Record *record = c->record;
    const RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    TrialWatch watch = process->kind == KIND_TRIAL ? collector_watch(a, c, machine) : (TrialWatch){0};
    double asked_at = clock_awake();
    if (watch.count && !read_before(c, &watch, err))
        return false;
    process->waited_seconds = watch.count ? clock_awake() - asked_at : 0;

    double asleep = clock_asleep();
    process->arm = arm->name;
    process->started = clock_wall() - record->began;
    SupervisedSpec spec = {.scratch = machine->scratch,
                           .env = process->env,
                           .argv = process->argv,
                           .timeout = record->plan.limits.timeout_seconds};
    Supervised running;
    if (!supervised_start(a, &machine->target, &spec, &running, err))
        return false;
    watch_process(&watch, &running);
    if (!supervised_finish(a, &running, err))
        return false;
    if (!watch_read(&watch, PHASE_AFTER, err))
        return false;

    process->exit = running.exit;
    process->stopped = running.stopped;
    process->seconds = running.ended - running.began;
    process->cpu_seconds = running.cpu_seconds;
    process->slept_seconds = fmax(0, clock_asleep() - asleep);
    process->out = running.out;
    process->err = running.err;
    process->readings = watch.log.data;
    return true;
}

void collector_add(Collector *c, const Process *process) {
    Arena *a = c->staging->setup->arena;
    c->is_full = c->is_full || !record_size_admit(&c->size, c->record, process);
    if (c->is_full)
        return;
    Process kept = *process;
    kept.id = copy(a, kept.id);
    kept.label = copy(a, kept.label);
    kept.argv = copy_strings(a, kept.argv);
    kept.env = copy_strings(a, kept.env);
    kept.out = copy(a, kept.out);
    kept.err = copy(a, kept.err);
    kept.readings = copy(a, kept.readings);
    kept.logits.sha256 = copy(a, kept.logits.sha256);
    Processes *list = kept.kind == KIND_TRIAL ? &c->record->trials : &c->record->untimed;
    PUSH(a, *list, kept);
}

static bool is_such(const Process *process, ProcessKind kind, const Arm *arm, const char *label) {
    return process->kind == kind && equal(process->arm, arm->name) && equal(process->label, label);
}

const char *untimed_id(Arena *a, const Record *record, ProcessKind kind, const Arm *arm, const char *label) {
    int tries = 1;
    EACH (process, record->untimed)
        tries += is_such(process, kind, arm, label);
    return format(a, "%s-%s%s%s%s", kind_names[kind], arm->name, label ? "-" : "", or_else(label, ""),
                  tries > 1 ? format(a, "-try%d", tries) : "");
}

const Process *last_untimed(const Record *record, ProcessKind kind, const Arm *arm, const char *label) {
    const Process *last = NULL;
    EACH (process, record->untimed)
        if (is_such(process, kind, arm, label))
            last = process;
    return last;
}
