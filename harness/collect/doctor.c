#include "collect/doctor.h"

#include "base/stop.h"
#include "collect/collector.h"
#include "collect/probes.h"
#include "judge/judge.h"
#include "machine/readings.h"
#include "prepare/fit.h"
#include "prepare/placeholders.h"
#include "prepare/preflight.h"
#include "prepare/probe_advice.h"
#include "remote/vm.h"

#include <math.h>

// Advises on how to name a guest. `vm` is the VM that the user named, or NULL.
static void advise_on_naming(Preflight *p, const Machines *machines, const Vm *vm, Severity severity,
                             const char *detail) {
    Arena *a = p->arena;
    Strings found = vm_list(a);
    const char *by_address =
        "for UTM, Anka or any other VM, turn on Remote Login in it and add --guest USER@ADDRESS";
    const char *fix = found.count ? format(a, "add --guest with one of: %s", join(a, found, ", "))
                                  : "no VM was found for any of" VM_SPELLINGS;
    if (vm ? vm->absent : !found.count)
        fix = format(a, "%s\nto make one and measure it: %s", fix, machines_creating_command(machines, vm));
    advise(p, severity, "guest", format(a, "%s\n%s", fix, by_address), "%s", detail);
}

static void open_if_running(Preflight *p, Machines *machines, RunMachine *machine) {
    Vm *vm = &machine->target.vm;
    VmState state = {.status = VM_RUNNING};
    Error err;
    bool known = !vm->manager || vm_inspect(p->arena, vm, &state, &err);
    if (!known && state.status == VM_RUNNING)
        advise_on_naming(p, machines, vm, BLOCKER, err.message);
    else if (state.status == VM_STOPPED)
        advise(p, PENDING, machine->name, vm_start_command(p->arena, vm),
               "%s is stopped, so it was not examined; `run` starts it", machine->target.spec);
    else if (!known || !machine_open(machines, machine, &err))
        advise_of_error(p, machine->name, &err);
}

static void examine_conditions(Preflight *p, Collector *c) {
    Arena *a = p->arena;
    const Plan *plan = &c->record->plan;
    TrialWatch watch = collector_watch(a, c, NULL);
    const char *trouble;
    Error err;
    if (!watch.count)
        return;
    if (!watch_wait_for_calm(&watch, (CalmWait){0}, c->describe, &trouble, &err)) {
        advise_of_error(p, "readings", &err);
        return;
    }
    for (size_t i = 0; i < watch.count; i++)
        PUSH(a, p->raw,
             (Pair){format(a, "reading of the %s", watch.samplers[i]->machine->name), watch.first_raw[i]});
    if (plan->rehearsal)
        return;
    if (trouble)
        advise(p, WARNING, "load",
               "stop other work and other VMs, and turn Low Power Mode off; until then rounds are discarded",
               "just now %s", trouble);
    Readings readings = readings_parse(a, watch.log.data, NULL, NAN);
    EACH (reading, readings)
        if (reading->phase == PHASE_BEFORE && reading->role == MACHINE_HOST && reading->vms < 1 &&
            record_guest(c->record))
            advise(p, WARNING, "host", "name the Mac that runs the guest with --host",
                   "the host runs no VM, so the run will be partial");
}

static bool probe_guest(Run *run, Collector *c, const RunMachine *here, Error *err) {
    const Setup *setup = &run->setup;
    RunMachine *guest = machine_in_role(run->staging.machines, MACHINE_GUEST);
    if (!guest || !guest->open)
        return shim_find(setup->arena, setup->cache, setup->request->shim, here->os, &run->staging.shim, err);
    if (!stage_shim(&run->staging, guest, err))
        return false;
    return collect_probes(c, err);
}

static void examine_shim(Run *run, Collector *c, const RunMachine *here) {
    Preflight *p = &run->preflight;
    Arena *a = p->arena;
    Error err;
    // The preflight has already reported a bad --shim.
    if (!probe_guest(run, c, here, &err) && err.status != STATUS_INPUT)
        advise_of_error(p, "shim", &err);
    run_record_staging(run);
    Judgement j = judge(a, &run->record);
    preflight_probes(p, &j, c->describe);
    EACH (probe, run->record.untimed)
        PUSH(a, p->raw,
             (Pair){format(a, "%s, exit %d", probe->id, probe->exit),
                    format(a, "%s%s", probe->out, probe->err)});
}

bool doctor_examine(Run *run, Describe *describe, Error *err) {
    Machines *machines = run->staging.machines;
    Preflight *p = &run->preflight;
    p->thorough = true;
    if (!machine_in_role(machines, MACHINE_GUEST) || !machines->request->guest)
        advise_on_naming(p, machines, NULL, run->record.plan.rehearsal ? FINE : WARNING,
                         "none was named, so only this machine was examined");
    EACH (machine, machines->all)
        open_if_running(p, machines, *machine);
    if (!fit_plan(&run->setup, machines, err))
        return false;
    preflight(p, &run->setup, machines);

    RunMachine *here;
    if (!machines_open_here(machines, &here, err))
        return false;
    run_record_staging(run);
    Collector collector = run_collector(run, describe);
    examine_conditions(p, &collector);
    examine_shim(run, &collector, here);
    collector_close(&collector);
    return keep_going(err);
}

bool doctor_dry_run(Run *run, Error *err) {
    Machines *machines = run->staging.machines;
    run->staging.supply = &placeholder_supply;
    if (!machines_pretend(machines, &run->record.plan, err))
        return false;
    if (!fit_plan(&run->setup, machines, err))
        return false;
    preflight(&run->preflight, &run->setup, machines);
    // A blocker becomes a warning, since what this machine lacks may be there by the time of the run. Wrong
    // input still blocks.
    EACH (advice, run->preflight.advice)
        if (advice->severity == BLOCKER && advice->status != STATUS_INPUT)
            advice->severity = WARNING;
    if (!fail_on_blocker(&run->preflight, err))
        return false;
    return stage_all(&run->staging, err);
}
