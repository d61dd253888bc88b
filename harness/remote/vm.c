#include "remote/vm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/sha256.h"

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

static bool find_manager(Arena *a, Vm *vm) {
    vm->program = or_else(find_program(a, vm->manager->name), in_home(a, vm->manager->usual_place));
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

// False if the manager is missing or gives no list.
static bool list_names(Arena *a, const VmManager *manager, Strings *names) {
    Vm vm = {.manager = manager};
    Child child;
    Error ignored;
    if (!find_manager(a, &vm) ||
        !manager_ask(a, &vm, STRINGS(manager->list, "--format", "json"), &child, &ignored))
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

// `tart clone` replaces a VM without asking, so a failed `get` is not enough: the list must lack the name
// too. A Mac's disk takes two names that differ only in case for one.
static bool is_unlisted(Arena *a, const Vm *vm) {
    Strings names = {0};
    bool unlisted = list_names(a, vm->manager, &names);
    EACH (name, names)
        unlisted &= strcasecmp(*name, vm->name) != 0;
    return unlisted;
}

// Lume writes this file at a pull. Tart forgets a clone's origin, so there the user writes it.
static const char *image_digest(Arena *a, const Vm *vm, const VmState *state) {
    const char *folder = vm->manager->vms_folder(a, state);
    if (!folder)
        return NULL;
    const char *text = read_text_or(a, format(a, "%s/%s/.manifest-digest", folder, vm->name), 4096, NULL);
    const char *hash = sha256_parse(a, rest_of_line(a, text_after(text, "sha256:")));
    return hash ? format(a, "sha256:%s", hash) : NULL;
}

const char *vm_start_command(Arena *a, const Vm *vm) {
    return shell_line(a, STRINGS(vm->manager->name, "run", vm->name, vm->manager->headless));
}

bool vm_inspect(Arena *a, Vm *vm, VmState *state, Error *err) {
    const VmManager *manager = vm->manager;
    vm->absent = !find_manager(a, vm);
    if (vm->absent)
        return FAIL(err, STATUS_SYSTEM,
                    "%s is not on PATH or at %s; install it, or give the guest's ssh address instead",
                    manager->name, manager->usual_place);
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

static const char *file_in_cache(Arena *a, const Cache *cache, const Vm *vm, const char *suffix) {
    return format(a, "%s/vms/%s-%s.%s", cache->folder, vm->manager->name, vm->name, suffix);
}

static Strings resize_words(Arena *a, const Vm *vm, VmSize size) {
    const char *memory =
        format(a, "%.0f%s", size.gib * vm->manager->memory_units_in_gib, vm->manager->memory_suffix);
    return copy_strings(a,
                        STRINGS("set", vm->name, "--cpu", format(a, "%.0f", size.cores), "--memory", memory));
}

const char *vm_resize_command(Arena *a, const Vm *vm, VmSize size) {
    return format(a, "%s %s", vm->manager->name, shell_line(a, resize_words(a, vm, size)));
}

bool vm_needs_creating(Arena *a, const Cache *cache, Vm *vm) {
    VmState state;
    Error reported; // when the VM is opened
    if (vm_inspect(a, vm, &state, &reported))
        return state.status == VM_STOPPED && path_exists(file_in_cache(a, cache, vm, "unsized"));
    return vm->absent && is_file(vm->program);
}

static bool check_room_for_image(Arena *a, const VmManager *manager, Error *err) {
    // The download and the unpacked disk lie side by side for a while.
    const double needed = 2e9 * manager->image_gb;
    const char *disk = or_else(manager->vms_folder(a, &(VmState){0}), in_home(a, "~"));
    while (!is_folder(disk))
        disk = parent_of(a, disk);
    return !(free_space(disk) < needed) ||
           FAIL(err, STATUS_SYSTEM,
                "the VM needs %s, and the disk of %s has %s free. Make room, then run this again",
                human_size(a, needed), disk, human_size(a, free_space(disk)));
}

static bool pull_image(Arena *a, const Cache *cache, const Vm *vm, Error *err) {
    const VmManager *manager = vm->manager;
    inform("There is no VM %s:%s. Making it from %s, which is a download of about %.0f GB", manager->name,
           vm->name, manager->image, manager->image_gb);
    if (!check_room_for_image(a, manager, err))
        return false;
    // The manager shows its progress on stdout, which is for our results.
    Command pull = {.argv = STRINGS("sh", "-c", "exec \"$@\" >&2", "sh", vm->program, manager->pull,
                                    manager->image, vm->name),
                    .env = STRINGS("METALPROOF_SSH_PASSWORD"),
                    .inherit_stderr = true};
    Child child;
    if (!child_run(a, &pull, NULL, &child, err))
        return false;
    if (child.exit != 0)
        return FAIL(err, STATUS_SYSTEM,
                    "`%s %s` failed with status %d. Check the network and upgrade %s, then run this again",
                    manager->name, manager->pull, child.exit, manager->name);
    // An earlier VM of this name had another host key.
    unlink(file_in_cache(a, cache, vm, "known_hosts"));
    const char *note = file_in_cache(a, cache, vm, "unsized");
    return make_folders(parent_of(a, note), err) && replace_file(note, bytes_of(manager->image), err);
}

// A note in the cache says how far the work has got, so that a run that is cut off can be run again.
bool vm_create(Arena *a, const Cache *cache, Vm *vm, VmSize size, Error *err) {
    if (vm->absent && !pull_image(a, cache, vm, err))
        return false;
    inform("Sizing the VM: %s", vm_resize_command(a, vm, size));
    Child set;
    if (!manager_ask(a, vm, resize_words(a, vm, size), &set, err))
        return false;
    if (set.exit != 0)
        return FAIL(err, STATUS_SYSTEM, "`%s` failed; run this again%s", vm_resize_command(a, vm, size),
                    log_tail(a, set.err.data));
    return move_path(file_in_cache(a, cache, vm, "unsized"), file_in_cache(a, cache, vm, "created"), err);
}

const char *vm_known_password(Arena *a, const Cache *cache, const Vm *vm) {
    return vm->manager && path_exists(file_in_cache(a, cache, vm, "created")) ? vm->manager->image_password
                                                                              : NULL;
}

bool vm_start(Arena *a, const Cache *cache, Vm *vm, const char **log, Error *err) {
    if (cache->read_only)
        return FAIL(err, STATUS_SYSTEM, "%s:%s is stopped; start it with: %s", vm->manager->name, vm->name,
                    vm_start_command(a, vm));
    Command run = manager_command(a, vm, STRINGS("run", vm->name, vm->manager->headless));
    run.log_file = *log = file_in_cache(a, cache, vm, "log");
    if (!make_folders(parent_of(a, *log), err))
        return false;
    // Once the VM has been started, we never change its size.
    rename(file_in_cache(a, cache, vm, "unsized"), file_in_cache(a, cache, vm, "created"));
    inform("Starting %s:%s", vm->manager->name, vm->name);
    if (!child_start(a, &run, &vm->process, err))
        return false;
    vm->claim = file_in_cache(a, cache, vm, "started");
    return write_file(vm->claim, bytes_of(format(a, "%d\n%d\n", (int)vm->process.pid, (int)getpid())), err);
}

static bool is_alive(double pid) {
    return pid > 1 && pid < 1e9 && kill((pid_t)pid, 0) == 0;
}

void vm_adopt(Arena *a, const Cache *cache, Vm *vm) {
    // The claim names the manager's `run` and then the metalproof that started it. If the first is gone,
    // someone else has started the VM since. If the second is alive, it still uses the VM.
    const char *claim = file_in_cache(a, cache, vm, "started"), *text = read_text_or(a, claim, 64, NULL);
    if (is_alive(leading_number(text)) && !is_alive(leading_number(text_after(text, "\n"))))
        vm->claim = claim;
}

void vm_release(Vm *vm) {
    if (vm->claim)
        unlink(vm->claim);
    vm->claim = NULL;
    vm->process.pid = 0;
}

// `lume stop` waits for the process that runs the VM to be gone, so that one is reaped meanwhile.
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

void vm_stop(Vm *vm) {
    Arena a = {0};
    inform("Stopping %s:%s", vm->manager->name, vm->name);
    bool stopped = ask_to_stop(&a, vm);
    if (!stopped && vm->process.pid && !vm->process.exited)
        kill(vm->process.pid, SIGINT);
    child_wait(&vm->process, 5);
    child_kill(&vm->process);
    vm_release(vm);
    arena_free(&a);
}
