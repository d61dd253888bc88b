// Inspects the machines, then the plan and its models, and last the programs that the arms would run.
#include "prepare/preflight.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "engine/engine.h"
#include "judge/identity.h"
#include "prepare/build.h"
#include "prepare/engine_io.h"
#include "prepare/inspect.h"
#include "prepare/machines.h"
#include "prepare/setup.h"
#include "prepare/sizing.h"
#include "remote/vm.h"
#include "store/models.h"

#include <math.h>
#include <stdlib.h>

static const char *restart_command(Arena *a, const RunMachine *guest) {
    const Vm *vm = guest ? &guest->target.vm : NULL;
    if (!vm || !vm->manager)
        return "shut the VM down and start it again";
    return format(a, "%s stop %s && %s", vm->manager->name, shell_quoted(a, vm->name),
                  vm_start_command(a, vm));
}

static void inspect_host(Preflight *p, const Machine *host, const RunMachine *guest) {
    if (equal(host->preference, "set"))
        advise(p, FINE, "host preference", NULL,
               "ForceUnrestrictedDeviceFeatureLevel is set, as Cua's guide advises. If you set it while the "
               "VM was running, restart the VM");
    else
        advise(p, WARNING, "host preference",
               format(p->arena,
                      "defaults write com.apple.gpusw.ParavirtualizedGraphics "
                      "ForceUnrestrictedDeviceFeatureLevel -bool true\nthen restart the VM: %s",
                      restart_command(p->arena, guest)),
               "ForceUnrestrictedDeviceFeatureLevel is %s. Cua's guide sets it; others work without it. Set "
               "it if the run finds the shim inactive",
               or_else(host->preference, "unreadable"));
    if (host->priority <= THROTTLED_PRIORITY)
        advise(p, WARNING, "host priority",
               "set ProcessType to Interactive in the launchd job, as `metalproof schedule` does",
               "this job is throttled (priority %.0f)", host->priority);
}

static void inspect_guest(Preflight *p, const Machine *guest) {
    if (guest->is_vm == 0)
        advise(p, WARNING, "guest", "name a macOS VM with --guest",
               "the guest is not a virtual machine, so a real plan will be rejected");
    if (equal(guest->console, "login window"))
        advise(p, WARNING, "guest console", "turn on automatic login in the guest",
               "nobody is logged in, and Metal may then have no device");
}

static void inspect_machine(Preflight *p, const Plan *plan, const RunMachine *machine,
                            const RunMachine *guest) {
    Arena *a = p->arena;
    const Machine *description = &machine->description;
    PUSH(a, p->raw, (Pair){format(a, "description of the %s", machine->name), machine->raw_description});
    advise(p, FINE, machine->name, NULL, "%s; %s; %s",
           or_else(machine_system(a, description), description->os),
           or_else(description->chip, "unknown chip"), or_else(machine_size(a, description), "unknown size"));
    if (machine->inherited && *machine->inherited)
        advise(p, WARNING, format(a, "%s login", machine->name),
               format(a, "remove %s from its shell's start-up files", machine->os->injection_variable),
               "the login shell already injects %s. metalproof removes the injection from its own runs, but "
               "every other program there has it",
               machine->inherited);
    if (plan->rehearsal || machine->role == MACHINE_OTHER)
        return;
    if (machine->os != &os_macos)
        advise(p, WARNING, machine->name, "use the rehearsal plan here, or name a Mac",
               "the machine runs %s, which has no Metal, so this plan can't be certified", description->os);
    else if (machine->role == MACHINE_HOST)
        inspect_host(p, description, guest);
    else
        inspect_guest(p, description);
}

// Adds advice on each machine that is open, and on the guest's size.
static void inspect_machines(Preflight *p, const Setup *setup, const Machines *machines) {
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    EACH (machine, machines->all)
        if ((*machine)->open)
            inspect_machine(p, setup->plan, *machine, guest);
    if (!setup->plan->rehearsal)
        sizing_inspect(p, setup, machines);
}

// Compares the guest's build with the host's. If either is missing it does nothing, since inspect_builds has
// reported that.
static void compare_builds(Preflight *p, const Setup *setup, const Machines *machines) {
    const Plan *plan = setup->plan;
    Delivery both[MACHINE_OTHER];
    for (MachineRole role = MACHINE_GUEST; role < MACHINE_OTHER; role++) {
        const RunMachine *machine = machine_in_role(machines, role);
        both[role] = (Delivery){.machine = machine, .build = NEW(p->arena, StagedBuild, 1)};
        if (!machine || !machine->open ||
            !real_supply.build(setup, machines, &plan->core[role == MACHINE_HOST ? HOST : UNLOCKED],
                               &both[role], &(Error){0}))
            return;
    }
    build_kind(plan)->compare(p, both);
}

// Adds advice on each distinct build that the arms use. A machine that is not open is not contacted.
static void inspect_builds(Preflight *p, const Setup *setup, const Machines *machines) {
    const Plan *plan = setup->plan;
    const BuildKind *kind = build_kind(plan);
    const char *install = kind->install_commands ? kind->install_commands(setup) : NULL;
    Strings seen = {0};
    EACH (arm, plan->arms) {
        const RunMachine *machine = machine_named(machines, arm->machine);
        const char *label = format(p->arena, "%s build", arm->llama ? arm->name : arm->machine);
        BuildChoice choice;
        Error err;
        if (has_string(seen, label))
            continue;
        PUSH(p->arena, seen, label);
        if (install && !(machine && machine->open))
            advise(p, PENDING, label, install,
                   "not examined; the %s needs these commands, once, with Python 3.10 or later",
                   arm->machine);
        if (machine && machine->os &&
            !(build_choose(setup, machine, arm, plan->engine->build_spec(plan), &choice, &err) &&
              kind->inspect(p, setup, machine, &choice, label, &err))) {
            advise_of_error(p, label, &err);
            LAST(p->advice).fix = install;
        }
    }
    if (kind->compare && plan_role(plan, HOST))
        compare_builds(p, setup, machines);
}

static void inspect_room(Preflight *p, Severity if_short, const char *label, double needed, double free,
                         const char *fix) {
    if (needed > free)
        advise(p, if_short, label, fix, "the model needs %s, and %s is free", human_size(p->arena, needed),
               human_size(p->arena, free));
    else if (!isnan(needed + free))
        advise(p, FINE, label, NULL, "%s free, for a model of %s", human_size(p->arena, free),
               human_size(p->arena, needed));
}

static void inspect_absent_model(Preflight *p, const Setup *setup, const char *what, const ModelPin *pin) {
    if (pin->generated) {
        advise(p, FINE, what, NULL, "%s is generated when needed", pin->name);
    } else if (!pin->repository) {
        advise(p, BLOCKER, what,
               "put it back or pass it with --model. If it has changed, give the model to `run` by its name",
               "%s is not here, and the lock names no repository for it", pin->name);
    } else {
        advise(p, PENDING, what, fetch_command(setup, pin->name), "%s is not here yet; `run` downloads it",
               pin->name);
        const char *disk = setup->cache->folder;
        while (!is_folder(disk))
            disk = parent_of(p->arena, disk);
        // This does not block a run, because an interrupted download needs less room, and the download checks
        // the room itself.
        inspect_room(p, p->thorough ? BLOCKER : PENDING, "disk", model_size(pin), free_space(disk),
                     "make room, or point METALPROOF_CACHE at a larger disk");
    }
}

static bool inspect_model(Preflight *p, const Setup *setup, const RunMachine *guest, const Pair *wanted,
                          Error *err) {
    Arena *a = p->arena;
    const ModelPin *pin;
    Model model;
    if (!lock_model(a, &setup->lock, wanted->value, &pin, err))
        return false;
    const char *path = or_else(model_given(setup, wanted->key), model_find(a, setup->cache, pin));
    if (path && p->thorough && !model_check(a, setup->cache, pin, path, &model, err))
        return false;
    if (path)
        advise(p, FINE, wanted->key, NULL, "%s is here, and matches the lock", pin->name);
    else
        inspect_absent_model(p, setup, wanted->key, pin);

    // This is never a blocker, because the guest may have its copy already, and the copying checks the room
    // itself.
    if (guest && guest->open && !guest->target.local)
        inspect_room(p, PENDING, "guest disk", model_size(pin), guest->free_bytes,
                     "make room in the guest or enlarge its disk, unless it has its copy already");
    return true;
}

static void inspect_plan(Preflight *p, const Setup *setup) {
    Arena *a = p->arena;
    const Plan *plan = setup->plan;
    EACH (arm, plan->arms)
        if (arm->shimmed && is_unsafe_claim(arm->shim.family_max, arm->shim.threadgroup_memory))
            advise(p, WARNING, format(a, "%s shim", arm->name),
                   "set the shim's \"threadgroup_memory\" to 32768",
                   "claiming %s with over 32 KiB of threadgroup memory bypasses a safety check in newer "
                   "llama.cpp, so the run is never certified",
                   family_name(a, arm->shim.family_max));
    const Scorer *scorer = scorer_of(plan);
    if (scorer && scorer->unscored && scorer->unscored(p->arena, plan, (Strings){0}))
        advise(p, WARNING, "plan", "to certify, change that setting",
               "the output check can't repeat %s, so the run will be partial",
               scorer->unscored(p->arena, plan, (Strings){0}));
    if (io_of(plan->engine)->preflight)
        io_of(plan->engine)->preflight(p, setup);
    if (unscored_variable(plan))
        advise(p, WARNING, "plan", "leave out the variable; a server takes that setting as a flag, after --",
               "the output check can't be run with the variable %s, so the run will be partial",
               unscored_variable(plan));
    const ModelPin *pin;
    Error unknown;
    if (!plan->model || !lock_model(a, &setup->lock, plan->model, &pin, &unknown))
        return;
    const char *borrowed = borrowed_model_name(a, plan, model_digest(a, pin), model_version(a, pin));
    if (borrowed)
        advise(
            p, WARNING, "plan", "pin the model under a name of your own, and give the plan its own title",
            "the plan gives the name or title of the built-in %s to another file, so the run will be partial",
            borrowed);
}

void preflight(Preflight *p, const Setup *setup, const Machines *machines) {
    inspect_machines(p, setup, machines);
    inspect_plan(p, setup);
    Pairs wanted = plan_models(p->arena, setup->plan);
    Error err;
    EACH (entry, wanted)
        if (!inspect_model(p, setup, machine_in_role(machines, MACHINE_GUEST), entry, &err))
            advise_of_error(p, entry->key, &err);
    inspect_builds(p, setup, machines);
    const char *shim = setup->request->shim;
    if (shim && !is_file(shim)) {
        error_set(&err, STATUS_INPUT, "there is no shim at %s; check --shim", shim);
        advise_of_error(p, "shim", &err);
    }
}
