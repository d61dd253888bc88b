#include "target/vm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/sha256.h"
#include "target/ssh.h"

#include <math.h>
#include <signal.h>
#include <string.h>

enum { BOOT_SECONDS = 300 };

static Command manager_command(Arena *a, const Target *target, Strings args) {
    Command command = {.timeout = 60};
    PUSH(a, command.argv, target->manager_path);
    push_all(a, &command.argv, args);
    push_all(a, &command.env, STRINGS("LUME_LOG_LEVEL=error", "METALPROOF_SSH_PASSWORD"));
    return command;
}

static bool ask(Arena *a, const Target *target, Strings args, Child *child, Error *err) {
    Command command = manager_command(a, target, args);
    return child_run(a, &command, NULL, child, err);
}

// Its stdout is not shown: Lume's holds a password.
static bool unknown_vm(Arena *a, const Target *target, const Child *child, Error *err) {
    const char *name = target->manager->name;
    return FAIL(err, STATUS_SYSTEM,
                "%s cannot describe the VM \"%s\". See `%s %s`; under sudo it sees other VMs%s", name,
                target->vm, name, equal(name, "lume") ? "ls" : "list", last_words(a, child->err.data));
}

static const char *plain_address(const char *text) {
    return made_of(text, ".:") ? text : NULL;
}

bool lume_parse(Arena *a, const char *output, VmState *state) {
    // Log lines come first on the same stream, and start with '[' too.
    while (output && output[0] == '[' && is_digit(output[1]))
        output = after(output, "\n");
    const Json *list = output ? json_next(a, &output) : NULL;
    const Json *vm = cJSON_IsArray(list) ? cJSON_GetArrayItem(list, 0) : list;
    state->running = equal(member_text(vm, "status"), "running");
    state->address = state->running && !cJSON_IsFalse(member(vm, "sshAvailable"))
                         ? plain_address(member_text(vm, "ipAddress"))
                         : NULL;
    state->store = member_text(vm, "locationName");
    return member_text(vm, "status");
}

static bool lume_state(Arena *a, const Target *target, VmState *state, Error *err) {
    Child get;
    return ask(a, target, STRINGS("get", target->vm, "--format", "json"), &get, err) &&
           ((get.exit == 0 && lume_parse(a, get.out.data, state)) || unknown_vm(a, target, &get, err));
}

static bool tart_state(Arena *a, const Target *target, VmState *state, Error *err) {
    Child child;
    if (!ask(a, target, STRINGS("get", target->vm, "--format", "json"), &child, err))
        return false;
    const char *output = buffer_text(&child.out), *status = member_text(json_next(a, &output), "State");
    if (child.exit != 0 || !status)
        return unknown_vm(a, target, &child, err);
    // Even a stopped VM has a lease, so the address is only asked of a running one.
    *state = (VmState){.running = equal(status, "running")};
    Strings resolvers = STRINGS("dhcp", "arp");
    EACH (resolver, resolvers) {
        if (!state->running || state->address)
            break;
        if (!ask(a, target, STRINGS("ip", target->vm, "--resolver", *resolver), &child, err))
            return false;
        state->address = child.exit == 0 ? plain_address(rest_of_line(a, child.out.data)) : NULL;
    }
    return true;
}

static const char *in_home(Arena *a, const char *path) {
    return *path == '~' ? format(a, "%s%s", or_else(environment("HOME"), ""), path + 1) : path;
}

static const char *yaml_value(Arena *a, const char *rest) {
    return rest ? replace_all(a, rest_of_line(a, rest), "\"", "") : NULL;
}

// Lume's settings list each location as "- name: NAME", then "path: PATH".
static const char *lume_folder(Arena *a, const VmState *state) {
    const char *settings = NULL, *folder = or_else(environment("XDG_CONFIG_HOME"), in_home(a, "~/.config"));
    Error absent;
    read_text(a, format(a, "%s/lume/config.yaml", folder), MIB, &settings, &absent);
    for (const char *rest = after(settings, "vmLocations:"); (rest = after(rest, "- name:"));)
        if (equal(yaml_value(a, rest), state->store) && after(rest, "path:"))
            return in_home(a, yaml_value(a, after(rest, "path:")));
    return among(or_else(state->store, "home"), "home default") ? in_home(a, "~/.lume") : NULL;
}

static const char *tart_folder(Arena *a, const VmState *state) {
    (void)state;
    return path_join(a, or_else(environment("TART_HOME"), in_home(a, "~/.tart")), "vms");
}

static const VmManager managers[] = {
    {"lume", "lume", "~/.local/bin/lume", "--no-display", 1, "GB", lume_state, lume_folder},
    {"tart", "admin", "/opt/homebrew/bin/tart", "--no-graphics", 1024, "", tart_state, tart_folder},
};

const VmManager *vm_manager_for(const char *spec) {
    for (size_t i = 0; i < COUNT(managers); i++)
        if (starts_with(spec, managers[i].name) && spec[strlen(managers[i].name)] == ':')
            return &managers[i];
    return NULL;
}

// Lume writes this file at a pull. Tart forgets a clone's origin, so there the user writes it.
static const char *image_digest(Arena *a, const Target *target, const VmState *state) {
    const char *folder = target->manager->vms_folder(a, state), *text = NULL;
    Error absent;
    if (folder)
        read_text(a, format(a, "%s/%s/.manifest-digest", folder, target->vm), 4096, &text, &absent);
    const char *digits = rest_of_line(a, after(text, "sha256:"));
    const char *hash = digits ? sha256_parse(a, digits, strlen(digits)) : NULL;
    return hash ? format(a, "sha256:%s", hash) : NULL;
}

bool vm_inspect(Target *target, VmState *state, Error *err) {
    Arena *a = target->arena;
    const VmManager *manager = target->manager;
    target->manager_path = or_else(find_program(a, manager->name), in_home(a, manager->usual_place));
    if (!is_file(target->manager_path))
        return FAIL(err, STATUS_SYSTEM,
                    "%s is not on PATH or at %s; install it, or give the guest's ssh address instead",
                    manager->name, manager->usual_place);
    Child version;
    if (!ask(a, target, STRINGS("--version"), &version, err))
        return false;
    target->manager_version = version.exit == 0 ? rest_of_line(a, version.out.data) : NULL;
    if (!manager->state(a, target, state, err))
        return false;
    target->image = image_digest(a, target, state);
    return true;
}

static bool start_vm(Target *target, const Cache *cache, const char **log, Error *err) {
    Arena *a = target->arena;
    Command run = manager_command(a, target, STRINGS("run", target->vm, target->manager->headless));
    if (cache->read_only)
        return FAIL(err, STATUS_SYSTEM, "%s is stopped; start it with: %s", target->spec,
                    shell_line(a, run.argv));
    if (!cache_place(a, cache, format(a, "vms/%s-%s.log", target->manager->name, target->vm), log, err))
        return false;
    inform("Starting %s", target->spec);
    run.log_file = *log;
    return child_start(a, &run, &target->vm_process, err);
}

bool vm_connect(Target *target, const TargetOptions *options, Error *err) {
    VmState state;
    const char *log = NULL;
    if (!vm_inspect(target, &state, err) || (!state.running && !start_vm(target, options->cache, &log, err)))
        return false;

    // Slowly: the guest's sshd penalises connections that never log in.
    double end = clock_awake() + (options->cache->read_only ? 0 : BOOT_SECONDS);
    for (int tries = 0;; tries++) {
        bool passing = true;
        target->address = state.address;
        if (!state.address)
            error_set(err, STATUS_SYSTEM,
                      "%s has no address that answers; check that it has booted, with Remote Login on",
                      target->spec);
        else if (ssh_connect(target, options, &passing, err))
            return true;
        if (!passing || clock_awake() > end)
            return false;
        if (tries == 2)
            inform("Waiting for %s to accept ssh", target->spec);
        if (!pause_for(fmin(0.25 * (1 << (tries < 5 ? tries : 5)), 5), err))
            return false;
        if (log && child_wait(&target->vm_process, 0)) {
            target->vm_process.pid = 0;
            return FAIL(err, STATUS_SYSTEM,
                        "%s did not start; %s says why. The login keychain must be unlocked, and at most two "
                        "macOS guests can run",
                        target->spec, log);
        }
        if (!target->manager->state(target->arena, target, &state, err))
            return false;
    }
}

void vm_stop(Target *target) {
    Arena a = {0};
    Error ignored;
    Child child;
    inform("Stopping %s", target->spec);
    Command stop = manager_command(&a, target, STRINGS("stop", target->vm));
    stop.despite_signal = true;
    if (!child_run(&a, &stop, NULL, &child, &ignored) || child.exit != 0)
        kill(target->vm_process.pid, SIGINT);
    child_wait(&target->vm_process, 5);
    child_kill(&target->vm_process);
    target->vm_process.pid = 0;
    arena_free(&a);
}
