// `gpu`: did each arm run on the device that it should have?
#include "engine/engine.h"
#include "judge/checks.h"

#include <string.h>

// True if the device has a name.
static bool check_device(CheckResult *c, const Observed *seen, const char *device) {
    if (!device || !*device)
        return false;
    bool host = seen->arm->role == HOST;
    if (host && (is_paravirtual(device) || !starts_with(device, "Apple")))
        FAILS(c, NOT_A_HOSTS_GPU, .subject = seen->subject, .texts = {device});
    if (!host && !is_paravirtual(device))
        FAILS(c, NOT_A_GUESTS_GPU, .subject = seen->subject, .texts = {device});
    return true;
}

static void check_log_agrees(const Judgement *j, CheckResult *c, const Observed *trial) {
    const Capabilities *logged = &trial->capabilities;
    const char *device = trial->output.device;
    if (logged->offloaded_layers < logged->layers)
        DOUBTS(c, PARTLY_OFFLOADED, .subject = trial->subject,
               .texts = {format(j->arena, "its log has only %.0f of %.0f layers on the GPU",
                                logged->offloaded_layers, logged->layers)});
    if (device && logged->device && *logged->device &&
        !equal(copy_n(j->arena, device, strcspn(device, ",")), logged->device))
        DOUBTS(c, LOG_OF_ANOTHER_DEVICE, .subject = trial->subject, .texts = {device, logged->device});
}

static void check_trial(const Judgement *j, CheckResult *c, const Observed *trial) {
    const Output *output = &trial->output;
    if (output->gpu == GPU_NONE)
        FAILS(c, FELL_BACK_TO_CPU, .subject = trial->subject, .texts = {output->gpu_reason});
    if (output->gpu == GPU_OTHER)
        FAILS(c, RAN_ON_OTHER_DEVICE, .subject = trial->subject, .texts = {output->gpu_reason});
    if (trial->capabilities.offloaded_layers == 0)
        FAILS(c, NO_LAYER_OFFLOADED, .subject = trial->subject);
    if (output->gpu == GPU_PARTLY)
        DOUBTS(c, PARTLY_OFFLOADED, .subject = trial->subject, .texts = {output->gpu_reason});

    if (j->rules >= RULES_2)
        check_log_agrees(j, c, trial);
    bool named = check_device(c, trial, output->device);
    named |= check_device(c, trial, trial->capabilities.device);
    const Observed *probe = sound_probe(j, trial->arm);
    bool probed = probe && check_device(c, probe, probe->capabilities.device);
    bool shown =
        engine_of(j->plan)->logs_capabilities ? named && trial->capabilities.device : named || probed;
    if (!shown)
        DOUBTS(c, GPU_UNNAMED, .subject = trial->subject);
}

static void run(Judgement *j, CheckResult *c) {
    bool any = false;
    EACH (trial, j->trials)
        if (is_successful_trial(trial)) {
            check_trial(j, c, trial);
            any |= is_kept_trial(trial);
        }
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    if (guest && guest->is_vm == 0)
        FAILS(c, GUEST_NOT_VIRTUAL);
    if (host && host->is_vm > 0 && plan_role(j->plan, HOST))
        FAILS(c, HOST_IS_VIRTUAL);
    if (any)
        PASSES(c, engine_of(j->plan)->logs_capabilities ? ALL_ON_METAL : ALL_PROBED_ON_METAL,
               .cause = plan_role(j->plan, HOST) ? FINDING(j->arena, HOST_ON_ITS_OWN_GPU) : NULL);
}

const Check check_gpu = {
    .id = "gpu", .since = RULES_1, .rank = 1, .needs_gpu = true, .guards_experiment = true, .run = run};
