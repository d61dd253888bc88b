#include "remote/connect.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/phrase.h"
#include "base/stop.h"
#include "base/system.h"
#include "remote/vm_create.h"

#include <math.h>

// How long we keep trying after each kind of failure. A new VM's sshd answers before its account is ready, so
// its first logins are refused. "No route" usually means that the app lacks the Local Network permission,
// which waiting won't fix. But a VM that has run before is listed at its old address while it boots, and has
// no route until then.
enum { BOOT_SECONDS = 300, FIRST_LOGIN_SECONDS = 45, NO_ROUTE_SECONDS = 20, OLD_ADDRESS_SECONDS = 120 };

static bool try_address(Target *target, const TargetOptions *options, const VmState *state,
                        SshFailure *failure, Error *err) {
    *failure = SSH_NO_ANSWER;
    target->address = state->address;
    if (!state->address)
        return FAIL(err, STATUS_SYSTEM,
                    "%s has no address yet; check that it has booted, with Remote Login on", target->spec);
    if (ssh_connect(target, options, failure, err))
        return true;
    if (state->unanswered && (*failure == SSH_NO_ANSWER || *failure == SSH_NO_ROUTE))
        error_append(
            err,
            "\n%s can't reach the VM either. Allow both programs under Privacy & Security > Local Network",
            target->vm.manager->name);
    return false;
}

static bool did_not_start(const Target *target, const char *log, Error *err) {
    Arena *a = target->arena;
    const char *said = log_tail(a, read_text_or(a, log, MIB, "")), *manager = target->vm.manager->name;
    if (*said)
        return FAIL(err, STATUS_SYSTEM, "%s did not start. Fix what %s reported, and run this again:%s",
                    target->spec, manager, said);
    return FAIL(err, STATUS_SYSTEM,
                "%s did not start, and %s did not say why. The login keychain must be unlocked, and at most "
                "two macOS guests can run",
                target->spec, manager);
}

// `log` is the path of the VM manager's log if we started the VM, and NULL otherwise.
static bool wait_for_ssh(Target *target, TargetOptions options, VmState state, const char *log, Error *err) {
    Vm *vm = &target->vm;
    bool is_first_boot = log && !is_file(vm_marker(target->arena, options.cache, vm, "known_hosts"));
    const double patience[] = {[SSH_NO_ANSWER] = BOOT_SECONDS,
                               [SSH_NO_ROUTE] =
                                   log && !is_first_boot ? OLD_ADDRESS_SECONDS : NO_ROUTE_SECONDS,
                               [SSH_LOGIN_REFUSED] = is_first_boot ? FIRST_LOGIN_SECONDS : 0};
    double end = clock_awake() + (options.cache->read_only ? 0 : BOOT_SECONDS), since = 0;
    SshFailure failure = SSH_WILL_NOT_WORK;
    for (int tries = 0;; tries++) {
        SshFailure before = failure;
        bool is_last = tries && clock_awake() - since >= patience[before];
        options.is_patient = is_first_boot && !is_last;
        if (try_address(target, &options, &state, &failure, err))
            return true;
        since = failure == before ? since : clock_awake();
        if (patience[failure] == 0 || (is_last && failure == before) || clock_awake() > end)
            return false;
        if (failure != before && failure == SSH_NO_ROUTE)
            inform("Still trying, though we %s", rest_of_line(target->arena, err->message));
        else if (tries == 2)
            inform("Waiting for %s to accept ssh", target->spec);
        // The retries back off, because the guest's sshd penalises connections that never log in.
        if (!pause_for(fmin(0.25 * pow(2, tries), failure == SSH_LOGIN_REFUSED ? 8 : 5), err))
            return false;
        if (log && child_wait(&vm->process, 0))
            return did_not_start(target, log, err);
        if (!vm->manager->state(target->arena, vm, &state, err))
            return false;
    }
}

static bool open_vm(Target *target, const TargetOptions *options, Error *err) {
    VmState state;
    const char *log = NULL;
    return vm_join(target->arena, options->cache, &target->vm, &state, &log, err) &&
           wait_for_ssh(target, *options, state, log, err);
}

bool target_open(Target *target, const TargetOptions *options, Error *err) {
    if (target->local)
        return true;
    if (options->use_password)
        target->password = or_else(target->password, environment("METALPROOF_SSH_PASSWORD"));
    if (options->use_password && !target->password)
        target->usual_password = vm_known_password(target->arena, options->cache, &target->vm);
    if (target->vm.manager)
        return open_vm(target, options, err);
    SshFailure failure;
    return ssh_connect(target, options, &failure, err);
}

void target_close(Target *target) {
    bool stops = vm_is_ours_to_stop(target->arena, &target->vm);
    // Stopping a VM is like cutting its power, so the guest's files are flushed to disk first.
    if (stops)
        target_tidy(target, "harness/remote/files.sh", STRINGS("flush"));
    ssh_disconnect(target);
    vm_leave(&target->vm, stops);
}
