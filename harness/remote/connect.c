#include "remote/connect.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "remote/vm_create.h"

#include <math.h>

enum { BOOT_SECONDS = 300 };

static bool try_address(Target *target, const TargetOptions *options, const VmState *state, bool *transient,
                        Error *err) {
    *transient = true;
    target->address = state->address;
    if (!state->address)
        return FAIL(err, STATUS_SYSTEM,
                    "%s has no address yet; check that it has booted, with Remote Login on", target->spec);
    if (ssh_connect(target, options, transient, err))
        return true;
    if (*transient && state->unanswered)
        error_append(
            err,
            "\n%s can't reach the VM either. Allow both programs under Privacy & Security > Local Network",
            target->vm.manager->name);
    return false;
}

// `log` is the manager's, if we started the VM.
static bool wait_for_ssh(Target *target, const TargetOptions *options, VmState state, const char *log,
                         Error *err) {
    Vm *vm = &target->vm;
    double end = clock_awake() + (options->cache->read_only ? 0 : BOOT_SECONDS);
    for (int tries = 0;; tries++) {
        bool transient;
        if (try_address(target, options, &state, &transient, err))
            return true;
        if (!transient || clock_awake() > end)
            return false;
        if (tries == 2)
            inform("Waiting for %s to accept ssh", target->spec);
        // Slowly: the guest's sshd penalises connections that never log in.
        if (!pause_for(fmin(0.25 * pow(2, tries), 5), err))
            return false;
        if (log && child_wait(&vm->process, 0))
            return FAIL(err, STATUS_SYSTEM,
                        "%s did not start; %s says why. The login keychain must be unlocked, and at most two "
                        "macOS guests can run",
                        target->spec, log);
        if (!vm->manager->state(target->arena, vm, &state, err))
            return false;
    }
}

static bool open_vm(Target *target, const TargetOptions *options, Error *err) {
    VmState state;
    const char *log = NULL;
    return vm_join(target->arena, options->cache, &target->vm, &state, &log, err) &&
           wait_for_ssh(target, options, state, log, err);
}

bool target_open(Target *target, const TargetOptions *options, Error *err) {
    if (target->local)
        return true;
    if (options->use_password)
        target->password = environment("METALPROOF_SSH_PASSWORD");
    if (options->use_password && !target->password)
        target->usual_password = vm_known_password(target->arena, options->cache, &target->vm);
    if (target->vm.manager)
        return open_vm(target, options, err);
    bool transient;
    return ssh_connect(target, options, &transient, err);
}

void target_close(Target *target) {
    bool stops = vm_is_ours_to_stop(target->arena, &target->vm);
    // Stopping a VM cuts its power.
    if (stops)
        target_tidy(target, "harness/remote/files.sh", STRINGS("flush"));
    ssh_disconnect(target);
    vm_leave(&target->vm, stops);
}
