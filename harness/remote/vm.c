#include "remote/vm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "base/system.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MANAGER_ADDRESS(name) &manager_##name,
static const VmManager *const managers[] = {VM_MANAGERS(MANAGER_ADDRESS)};

const VmManager *vm_manager_for(const char *spec) {
    for (size_t i = 0; i < COUNT(managers); i++)
        if (starts_with(spec, managers[i]->name) && spec[strlen(managers[i]->name)] == ':')
            return managers[i];
    return NULL;
}

static const char *usual_path(Arena *a, const VmManager *manager) {
    return or_else(
        manager->usual_path,
        format(a, "%s/bin/%s", or_else(environment("HOMEBREW_PREFIX"), "/opt/homebrew"), manager->name));
}

static bool find_manager(Arena *a, Vm *vm) {
    vm->program = or_else(find_program(a, vm->manager->name), in_home(a, usual_path(a, vm->manager)));
    return is_file(vm->program);
}

bool vm_manager_is_installed(Arena *a, const VmManager *manager) {
    return find_manager(a, &(Vm){.manager = manager});
}

const VmManager *vm_usual_manager(Arena *a) {
    for (size_t i = 0; i < COUNT(managers); i++)
        if (vm_manager_is_installed(a, managers[i]))
            return managers[i];
    return &manager_tart;
}

// Any tart command discards an interrupted download. So while such a download exists, we read Tart's folder
// of VMs instead of running tart.
static bool must_not_be_asked(Arena *a, const VmManager *manager) {
    return manager_image(a, manager).resumable;
}

// False if the manager is missing or gives no list.
static bool list_names(Arena *a, const VmManager *manager, Strings *names) {
    Vm vm = {.manager = manager};
    Child child;
    Error ignored;
    if (!find_manager(a, &vm))
        return false;
    if (must_not_be_asked(a, manager)) {
        Strings entries = names_in(a, manager->vms_folder(a, &(VmState){0}));
        EACH (name, entries)
            if (**name != '.')
                PUSH(a, *names, *name);
        return true;
    }
    if (!manager_ask(a, &vm, STRINGS(manager->list, "--format", "json"), &child, &ignored))
        return false;
    const Json *list = manager_json(a, child.out.data), *entry;
    cJSON_ArrayForEach (entry, list) {
        // Tart also lists the images that it has pulled, whose names are registry paths.
        const char *name = member_text(entry, manager->name_key);
        if (!name)
            return false;
        if (!strpbrk(name, ":/"))
            PUSH(a, *names, name);
    }
    return child.exit == 0 && cJSON_IsArray(list);
}

Strings vm_list(Arena *a) {
    Strings targets = {0};
    for (size_t i = 0; i < COUNT(managers); i++) {
        Strings names = {0};
        list_names(a, managers[i], &names);
        EACH (name, names)
            PUSH(a, targets, format(a, "%s:%s", managers[i]->name, *name));
    }
    return targets;
}

// Whether the manager's list confirms that there is no such VM. A failed `get` is not proof enough, because
// `tart clone` replaces a VM without asking. Case is ignored, as it is on a Mac's disk.
static bool is_unlisted(Arena *a, const Vm *vm) {
    Strings names = {0};
    bool unlisted = list_names(a, vm->manager, &names);
    EACH (name, names)
        unlisted &= strcasecmp(*name, vm->name) != 0;
    return unlisted;
}

// Reads the digest of the VM's image from .manifest-digest, which Lume writes when it pulls. Tart does not
// record a clone's origin, so a Tart user has to write the file.
static const char *image_digest(Arena *a, const Vm *vm, const VmState *state) {
    const char *folder = vm->manager->vms_folder(a, state);
    if (!folder)
        return NULL;
    const char *text = read_text_or(a, format(a, "%s/%s/.manifest-digest", folder, vm->name), 4096, NULL);
    const char *hash = sha256_parse(a, rest_of_line(a, text_after(text, "sha256:")));
    return hash ? format(a, "sha256:%s", hash) : NULL;
}

static Strings start_words(Arena *a, const Vm *vm) {
    Strings words = copy_strings(a, STRINGS("run", vm->name));
    push_all(a, &words, split(a, vm->manager->run_flags, ' '));
    return words;
}

const char *vm_start_command(Arena *a, const Vm *vm) {
    return format(a, "%s %s", vm->manager->name, shell_line(a, start_words(a, vm)));
}

bool vm_inspect(Arena *a, Vm *vm, VmState *state, Error *err) {
    const VmManager *manager = vm->manager;
    vm->absent = !find_manager(a, vm);
    if (vm->absent)
        return FAIL(err, STATUS_SYSTEM,
                    "%s is not on PATH or at %s; install it, or give the guest's ssh address instead",
                    manager->name, usual_path(a, manager));
    vm->absent = must_not_be_asked(a, manager) && is_unlisted(a, vm);
    if (vm->absent)
        return FAIL(
            err, STATUS_SYSTEM,
            "there is no VM %s:%s, and %s has a download that is not finished; add --create to finish it",
            manager->name, vm->name, manager->name);
    Child version;
    if (!manager_ask(a, vm, STRINGS("--version"), &version, err))
        return false;
    vm->version = version.exit == 0 ? rest_of_line(a, version.out.data) : NULL;
    if (!manager->state(a, vm, state, err)) {
        vm->absent = is_unlisted(a, vm);
        return false;
    }
    vm->image = image_digest(a, vm, state);
    if (state->status == VM_PROVISIONING)
        return FAIL(err, STATUS_SYSTEM,
                    "%s:%s is still being provisioned; wait until `%s %s` shows it as stopped", manager->name,
                    vm->name, manager->name, manager->list);
    if (state->status == VM_SUSPENDED)
        return FAIL(err, STATUS_SYSTEM,
                    "%s:%s is suspended, and starting it would use up its saved state. Resume it yourself "
                    "(%s), or use a clone",
                    manager->name, vm->name, vm_start_command(a, vm));
    return true;
}

const char *vm_marker(Arena *a, const Cache *cache, const Vm *vm, const char *suffix) {
    return format(a, "%s/vms/%s-%s.%s", cache->folder, vm->manager->name, vm->name, suffix);
}

static bool start(Arena *a, const Cache *cache, Vm *vm, const char **log, Error *err) {
    if (cache->read_only)
        return FAIL(err, STATUS_SYSTEM, "%s:%s is stopped; start it with: %s", vm->manager->name, vm->name,
                    vm_start_command(a, vm));
    Command run = manager_command(a, vm, start_words(a, vm));
    run.log_file = *log = vm_marker(a, cache, vm, "log");
    if (!make_folders(parent_of(a, *log), err))
        return false;
    // Once the VM has been started we never change its size, so its "unsized" marker becomes "created".
    rename(vm_marker(a, cache, vm, "unsized"), vm_marker(a, cache, vm, "created"));
    inform("Starting %s:%s", vm->manager->name, vm->name);
    if (!child_start(a, &run, &vm->process, err))
        return false;
    return write_file(vm->claim, bytes_of(format(a, "%d %.0f\n", (int)vm->process.pid, clock_wall())), err);
}

// Whether a manager's `run` process that any metalproof started for this VM is still alive.
static bool is_claimed(Arena *a, const Vm *vm) {
    // The marker holds a process id and a time. If this machine has rebooted since then, the id belongs to
    // some other process.
    const char *claim = read_text_or(a, vm->claim, 64, NULL);
    double pid = leading_number(claim), booted = clock_wall() - clock_awake() - clock_asleep();
    return leading_number(text_after(claim, " ")) >= booted && pid > 1 && pid < 1e9 &&
           kill((pid_t)pid, 0) == 0;
}

// If the `run` process that metalproof started is gone, a VM that is running must have been started by
// someone else.
static bool was_started_by_us(Arena *a, Vm *vm) {
    return !(vm->process.pid && child_wait(&vm->process, 0)) && is_claimed(a, vm);
}

bool vm_join(Arena *a, const Cache *cache, Vm *vm, VmState *state, const char **log, Error *err) {
    const char *stem = format(a, "%s/leases/%s-%s", cache->shared, vm->manager->name, slug(a, vm->name));
    bool has_others = false;
    vm->claim = format(a, "%s.started", stem);
    if (!cache->read_only && !lease_take(a, stem, &vm->lease, &has_others, err))
        return false;
    bool ok = vm_inspect(a, vm, state, err);
    // A VM that another metalproof has only just started may still be listed as stopped. It must not be
    // started twice.
    if (ok && state->status == VM_STOPPED && !(has_others && was_started_by_us(a, vm)))
        ok = start(a, cache, vm, log, err);
    lease_open_gate(&vm->lease);
    return ok;
}

bool vm_is_ours_alone(Arena *a, const Vm *vm) {
    return lease_is_sole(&vm->lease) && is_claimed(a, vm);
}

bool vm_is_ours_to_stop(Arena *a, Vm *vm) {
    if (!lease_end(&vm->lease))
        return false;
    bool is_ours = was_started_by_us(a, vm);
    unlink(vm->claim);
    return is_ours;
}

// `lume stop` waits until the process that runs the VM is gone. That process may be our child, so we reap it
// while we wait.
static bool ask_to_stop(Arena *a, Vm *vm) {
    Command command = manager_command(a, vm, STRINGS("stop", vm->name));
    Child stop;
    Error ignored;
    if (!child_start(a, &command, &stop, &ignored))
        return false;
    for (double end = clock_awake() + command.timeout; !child_wait(&stop, 0.05) && clock_awake() < end;)
        child_wait(&vm->process, 0);
    child_kill(&stop);
    return stop.exit == 0;
}

static void stop_vm(Vm *vm) {
    Arena a = {0};
    inform("Stopping %s:%s", vm->manager->name, vm->name);
    bool stopped = ask_to_stop(&a, vm);
    if (!stopped && vm->process.pid && !vm->process.exited)
        kill(vm->process.pid, SIGINT);
    child_wait(&vm->process, 5);
    child_kill(&vm->process);
    vm->process = (Child){0};
    arena_free(&a);
}

void vm_leave(Vm *vm, bool stops) {
    if (stops)
        stop_vm(vm);
    lease_open_gate(&vm->lease);
}
