#include "prepare/machines.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "prepare/setup.h"
#include "remote/connect.h"
#include "remote/vm.h"

#include <math.h>
#include <unistd.h>

static const char *const script = "harness/prepare/machine.sh";

RunMachine *machine_named(const Machines *machines, const char *name) {
    EACH (machine, machines->all)
        if (equal((*machine)->name, name))
            return *machine;
    return NULL;
}

RunMachine *machine_in_role(const Machines *machines, MachineRole role) {
    return machine_named(machines, machine_role_names[role]);
}

bool machines_add(Machines *machines, const char *name, const char *spec, Error *err) {
    const RunMachine *known = machine_named(machines, name);
    if (known)
        return equal(known->target.spec, spec) || FAIL(err, STATUS_INPUT,
                                                       "these plans disagree about the %s: one needs %s and "
                                                       "another %s; run these plans separately",
                                                       name, known->target.spec, spec);
    const char *config = machines->request->ssh_config;
    if (config && access(config, R_OK) != 0)
        return FAIL(err, STATUS_INPUT, "cannot read the ssh configuration %s; check --ssh-config", config);
    RunMachine *machine = NEW(machines->arena, RunMachine, 1);
    *machine = (RunMachine){.name = name, .role = machine_role(name), .description = machine_unknown(name)};
    PUSH(machines->arena, machines->all, machine);
    return target_parse(machines->arena, spec, &machine->target, err);
}

bool machines_add_for(Machines *machines, const Plan *plan, Error *err) {
    const Request *request = machines->request;
    const char *guest = or_else(request->guest, plan->rehearsal ? "local" : NULL);
    bool has_host = !request_lacks_host(request);
    if (guest && !machines_add(machines, machine_role_names[MACHINE_GUEST], guest, err))
        return false;
    if (has_host &&
        !machines_add(machines, machine_role_names[MACHINE_HOST], or_else(request->host, "local"), err))
        return false;
    EACH (arm, plan->arms) {
        if (!has_host && arm->runs_on == MACHINE_HOST)
            return FAIL(
                err, STATUS_INPUT,
                "with --guest local this machine is the VM, so the %s run needs --host to name the Mac",
                arm->name);
        if (arm->target && !machines_add(machines, arm->name, arm->target, err))
            return false;
    }
    return true;
}

const char *machines_creating_command(const Machines *machines, const Vm *vm) {
    Arena *a = machines->arena;
    const VmManager *manager = vm ? vm->manager : vm_usual_manager(a);
    Json *request = json_copy(a, machines->request->saved);
    // `doctor` can be typed without a plan, but the `run` command that we suggest needs one.
    if (!cJSON_GetArraySize(member(request, "what")) && !cJSON_GetArraySize(member(request, "words")))
        put_text(request, "what", "tinyllama");
    put_text(request, "--guest", format(a, "%s:%s", manager->name, vm ? vm->name : "bench"));
    put_text(request, "--create", "");
    const char *line = request_line(a, request, "--rehearsal");
    return vm_manager_is_installed(a, manager) ? line : format(a, "%s && %s", manager->install, line);
}

bool machines_suffice(const Machines *machines, const Plan *plan, Error *err) {
    EACH (arm, plan->arms) {
        if (machine_named(machines, arm->machine) &&
            (arm->runs_on != MACHINE_GUEST || plan->rehearsal || machines->request->guest))
            continue;
        error_set(err, STATUS_INPUT,
                  "the plan \"%s\" needs a guest: add --guest with user@host or one of" VM_SPELLINGS
                  ". Without a VM, add --rehearsal",
                  plan->name);
        if (!vm_list(machines->arena).count)
            error_append(err, "\nTo make a VM and go on: %s", machines_creating_command(machines, NULL));
        return false;
    }
    return true;
}

bool machine_step(Arena *a, const Target *target, Strings args, Reply *reply, Error *err) {
    return target_run(a, target, script, args, NULL, reply, err);
}

// The token for the scratch folder's name. All runs from one cache get the same token, so that the next run
// can find what a killed one left. Other commands get a random one.
static const char *scratch_owner(const Machines *machines) {
    Arena *a = machines->arena;
    const char *owner =
        machines->exclusive
            ? sha256(a, bytes_of(format(a, "%s %s", own_host_name(a), machines->cache->folder)))
            : random_token(a);
    return format(a, "%.12s", owner);
}

static bool read_description(Arena *a, RunMachine *machine, Error *err) {
    Reply reply;
    if (!target_run(a, &machine->target, machine->os->script, STRINGS("describe", machine->name), NULL,
                    &reply, err))
        return false;
    const Vm *vm = &machine->target.vm;
    Machine *description = &machine->description;
    description->os = machine->os->name;
    description->manager = vm->manager ? vm->manager->name : NULL;
    description->manager_version = vm->version;
    description->image = vm->image;
    machine->raw_description = reply.out;
    machine->os->describe(a, reply.out, description);
    machine->booted_at =
        clock_awake() - (isnan(description->up_seconds) && vm->process.pid ? 0 : description->up_seconds);
    return true;
}

static const char *labelled(Arena *a, const Reply *reply, const char *label) {
    return rest_of_line(a, after_label(reply->out, label));
}

static bool connect_to(const Machines *machines, RunMachine *machine, Error *err) {
    TargetOptions options = {.cache = machines->cache,
                             .ssh_config = machines->request->ssh_config,
                             .use_password = machine->role == MACHINE_GUEST};
    return target_open(&machine->target, &options, err);
}

bool machine_open(Machines *machines, RunMachine *machine, Error *err) {
    Arena *a = machines->arena;
    const Cache *cache = machines->cache;
    if (machine->open)
        return machine_wake(machines, machine, err);
    if (!connect_to(machines, machine, err)) {
        if (machine->target.vm.absent && machine->role == MACHINE_GUEST)
            error_append(err, "\nTo make the VM and go on: %s",
                         machines_creating_command(machines, &machine->target.vm));
        return false;
    }
    Reply reply;
    machine->owner = scratch_owner(machines);
    if (!machine_step(a, &machine->target,
                      STRINGS("prepare", format(a, "%s-%s", machine->owner, machine->name),
                              machines->exclusive ? "" : "owned"),
                      &reply, err))
        return false;
    machine->scratch = labelled(a, &reply, "scratch:");
    machine->home = labelled(a, &reply, "home:");
    machine->user = labelled(a, &reply, "user:");
    machine->hostname = labelled(a, &reply, "hostname:");
    machine->inherited = labelled(a, &reply, "inherited:");
    machine->free_bytes = 1024 * leading_number(labelled(a, &reply, "free:"));
    machine->store = machine->target.local ? cache->folder : labelled(a, &reply, "store:");
    if (cache->read_only)
        machine->store = machine->scratch;
    const char *system = labelled(a, &reply, "system:");
    machine->os = os_named(system);
    if (!machine->scratch || !machine->os)
        return FAIL(err, STATUS_SYSTEM, "%s runs %s; metalproof needs macOS or Linux there",
                    machine->target.spec, or_else(system, "an unknown system"));
    machine->open = read_description(a, machine, err);
    return machine->open;
}

bool machines_open_here(Machines *machines, RunMachine **here, Error *err) {
    EACH (machine, machines->all)
        if ((*machine)->target.local) {
            *here = *machine;
            return machine_open(machines, *here, err);
        }
    if (!machines_add(machines, "here", "local", err))
        return false;
    *here = LAST(machines->all);
    return machine_open(machines, *here, err);
}

void machines_keep_awake(Machines *machines) {
    EACH (entry, machines->all) {
        RunMachine *machine = *entry;
        if (machine->os != &os_macos || machine->caffeinate.pid || machine->is_resting)
            continue;
        Command command = target_command(machines->arena, &machine->target, script, STRINGS("awake"));
        command.input_pipe = true;
        Error err;
        if (!child_start(machines->arena, &command, &machine->caffeinate, &err))
            inform("warning: %s", err.message);
    }
}

bool machines_open_all(Machines *machines, Error *err) {
    EACH (machine, machines->all) {
        Error *failure = NEW(machines->arena, Error, 1);
        if (!machines->unreachable && !machine_open(machines, *machine, failure))
            machines->unreachable = failure;
    }
    if (machines->unreachable)
        return FAIL(err, machines->unreachable->status, "%s", machines->unreachable->message);
    machines_keep_awake(machines);
    return true;
}

static void let_sleep(RunMachine *machine) {
    child_close_input(&machine->caffeinate);
    child_wait(&machine->caffeinate, 1);
    child_kill(&machine->caffeinate);
    machine->caffeinate = (Child){0};
}

void machine_rest(RunMachine *machine) {
    let_sleep(machine);
    target_close(&machine->target);
    machine->is_resting = true;
}

bool machine_wake(Machines *machines, RunMachine *machine, Error *err) {
    Arena *a = machines->arena;
    if (!machine->is_resting)
        return true;
    const char *before = machine_system(a, &machine->description);
    if (!connect_to(machines, machine, err) || !read_description(a, machine, err))
        return false;
    machine->is_resting = false;
    machines_keep_awake(machines);
    const char *now = machine_system(a, &machine->description);
    return equal(before, now) ||
           FAIL(err, STATUS_SYSTEM, "%s went from %s to %s when it restarted. Start a new run",
                machine->target.spec, or_else(before, "an unknown system"),
                or_else(now, "an unknown system"));
}

void machines_close(Machines *machines) {
    if (machines->here)
        PUSH(machines->arena, machines->all, machines->here);
    EACH (entry, machines->all) {
        RunMachine *machine = *entry;
        let_sleep(machine);
        if (machine->scratch)
            target_tidy(&machine->target, script,
                        STRINGS("clean", machine->scratch, trial_root(machines->arena, machine)));
        // Only remote stores are garbage-collected here. A run does the local store later, once it knows
        // which checkpoints remain.
        if (machine->scratch && machines->exclusive && !machine->target.local)
            store_sweep(store_of(machines->arena, machines->cache, machine));
        machine->scratch = NULL;
        target_close(&machine->target);
    }
}

const char *trial_root(Arena *a, const RunMachine *machine) {
    return machine->owner ? format(a, "/var/tmp/metalproof-%s", machine->owner) : "$ROOT";
}

bool plain_path(Arena *a, RunMachine *machine, const char **path, Error *err) {
    // A dry run's placeholder, such as $CACHE, also counts as plain.
    if (made_of(*path + (**path == '$'), "/._-+@"))
        return true;
    // If the file's own name is plain, link its whole folder, so that a library still finds the files beside
    // it.
    bool by_folder = made_of(base_name(*path), "._-+@");
    const char *target = *path, *name = format(a, "link%d", ++machine->links);
    Pairs links = {0};
    if (by_folder) {
        *path = format(a, "%s/%s/%s", machine->scratch, name, base_name(target));
        PUSH(a, links, (Pair){path_join(a, machine->scratch, name), parent_of(a, target)});
        return target_link(a, &machine->target, links, err);
    }
    // A split model finds its other parts by the ending of its name.
    int parts = split_gguf_parts(target);
    name = parts > 1 ? format(a, "%s-00001-of-%05d.gguf", name, parts) : name;
    *path = path_join(a, machine->scratch, name);
    for (int i = 0; i < parts; i++)
        PUSH(a, links, (Pair){split_gguf_part(a, *path, i), split_gguf_part(a, target, i)});
    return target_link(a, &machine->target, links, err);
}

const Store *store_of(Arena *a, const Cache *cache, const RunMachine *machine) {
    Store *store = NEW(a, Store, 1);
    *store = (Store){
        .target = &machine->target, .cache = cache, .folder = machine->store, .guard = machine->scratch};
    return store;
}

void redactor_know_machines(Redactor *r, const Machines *machines) {
    redactor_know_self(r);
    EACH (entry, machines->all) {
        const RunMachine *machine = *entry;
        const Target *target = &machine->target;
        redactor_know(r, "home", machine->home);
        redactor_know(r, "user", machine->user);
        redactor_know(r, "host", machine->hostname);
        redactor_know(r, "vm", target->vm.name);
        redactor_know(r, "address", target->local ? NULL : target->address);
        redactor_know(r, "secret", target->password);
    }
}
