// `gpu`: did each arm compute on the device that it should have? A probe or a status line only shows that
// there is a GPU. That it did the work is shown by the program's own log, or by the host's counter.
#include "engine/engine.h"
#include "judge/checks.h"

#include <math.h>
#include <string.h>

// Opening the device costs next to no GPU time. Work takes this many seconds, and this share of a trial.
static const double least_gpu_seconds = 0.005, least_gpu_share = 0.01;
// A command that was on the GPU at this share of its first run's readings would be seen at a trial's too.
static const double steady_share = 0.8;

// True if the device has a name.
static bool check_device(CheckResult *c, const Observed *seen, const char *device) {
    if (!device || !*device)
        return false;
    bool host = seen->arm->role == HOST;
    if (host && (is_paravirtual(device) || !starts_with(device, "Apple")))
        FAILS(c, NOT_A_HOSTS_GPU, .who = seen->who, .texts = {device});
    if (!host && !is_paravirtual(device))
        FAILS(c, NOT_A_GUESTS_GPU, .who = seen->who, .texts = {device});
    return true;
}

static bool other_arm_ran(const Judgement *j) {
    EACH (trial, j->trials)
        if (is_successful_trial(trial) && trial->arm->role != STOCK)
            return true;
    return false;
}

static void check_claim(const Judgement *j, CheckResult *c, const Observed *run) {
    GpuClaim claim = run->output.gpu;
    if (claim.weights_on_cpu && run->arm->role != STOCK)
        gpu_claim_add(&claim, GPU_PARTLY, "its log has all the weights in the CPU's memory");
    // Stock may lack what the program needs. If another arm falls back too, that one fails the check.
    if (claim.use == GPU_NONE && run->arm->role == STOCK && other_arm_ran(j))
        DOUBTS(c, STOCK_FELL_BACK, .texts = {claim.reason});
    else if (claim.use == GPU_NONE)
        FAILS(c, FELL_BACK_TO_CPU, .who = run->who, .texts = {claim.reason});
    else if (claim.use == GPU_OTHER)
        FAILS(c, RAN_ON_OTHER_DEVICE, .who = run->who, .texts = {claim.reason});
    else if (claim.use == GPU_PARTLY)
        DOUBTS(c, PARTLY_OFFLOADED, .who = run->who, .texts = {claim.reason});

    const char *device = claim.device, *logged = run->capabilities.device;
    if (device && logged && *logged && !equal(copy_n(j->arena, device, strcspn(device, ",")), logged))
        DOUBTS(c, LOG_OF_ANOTHER_DEVICE, .who = run->who, .texts = {device, logged});
}

static void check_named(const Judgement *j, CheckResult *c, const Observed *run) {
    bool named = check_device(c, run, run->output.gpu.device);
    named |= check_device(c, run, run->capabilities.device);
    const Observed *probe = sound_probe(j, run->arm);
    bool probed = probe && check_device(c, probe, probe->capabilities.device);
    if (!(engine_of(j->plan)->logs_capabilities ? named && run->capabilities.device : named || probed))
        DOUBTS(c, GPU_UNNAMED, .who = run->who);
}

// The host's last reading of a run. Its counts are unknown if the host did not watch.
static Reading counted_for(const Observed *run) {
    Reading last = reading_unknown("host");
    EACH (reading, run->readings)
        if (reading->role == MACHINE_HOST && !isnan(reading->trial_gpu_seconds))
            last = *reading;
    return last;
}

static bool is_work(const Reading *counted, const Observed *trial) {
    return counted->trial_gpu_seconds >= fmax(least_gpu_seconds, least_gpu_share * trial->process->seconds);
}

// Leaves out a reading in the last second, when the process may have been gone already.
static bool was_read_in_time(const Observed *trial) {
    double end = trial->process->started + trial->process->seconds;
    EACH (reading, trial->readings)
        if (reading->role == MACHINE_HOST && reading->phase == PHASE_DURING && reading->seconds < end - 1)
            return true;
    return false;
}

// A trial is read only every few seconds, so the arm's untimed first run stands in for it. It does
// not if that run was on the GPU nearly throughout, and the trial was read and showed no GPU time.
static bool host_counted_work(const Judgement *j, const Observed *trial) {
    Reading own = counted_for(trial);
    if (is_work(&own, trial))
        return true;
    EACH (seen, j->untimed) {
        Reading first = counted_for(seen);
        if (seen->process->kind != KIND_WARM_UP || seen->arm != trial->arm || seen->failure ||
            !is_work(&first, trial))
            continue;
        // The last reading comes after the process has ended, so it does not count.
        bool steady = first.trial_readings_on_gpu >= steady_share * (first.trial_readings - 1);
        if (!steady || !was_read_in_time(trial) || own.trial_gpu_seconds >= least_gpu_seconds)
            return true;
    }
    return false;
}

static void run(Judgement *j, CheckResult *c) {
    int trials = 0, counted = 0;
    Runs runs = successful_runs(j);
    // A program's own word explains more than a probe's device does, so it is reported first.
    EACH (each, runs)
        check_claim(j, c, *each);
    EACH (each, runs) {
        const Observed *seen = *each;
        check_named(j, c, seen);
        if (!is_the_work(j->plan, seen))
            continue;
        trials += is_kept_trial(seen);
        if (seen->output.gpu.use != GPU_UNSAID)
            continue;
        if (host_counted_work(j, seen))
            counted += is_kept_trial(seen);
        else
            DOUBTS(c, GPU_USE_UNSHOWN, .who = seen->who);
    }
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    if (guest && guest->is_vm == 0)
        FAILS(c, GUEST_NOT_VIRTUAL);
    if (host && host->is_vm > 0 && plan_role(j->plan, HOST))
        FAILS(c, HOST_IS_VIRTUAL);
    if (trials)
        PASSES(c, counted ? GPU_TIME_COUNTED : ALL_ON_METAL, .numbers = {trials, counted});
}

const Check check_gpu = {.id = "gpu",
                         .remedy =
                             "offload all the work to Metal, and make the program log its device on stderr",
                         .rank = 1,
                         .needs_gpu = true,
                         .guards_experiment = true,
                         .run = run};
