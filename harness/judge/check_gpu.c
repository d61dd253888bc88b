// `gpu`: did each arm compute on the device that it should have? A probe or a status line only shows that
// there is a GPU. That it did the work is shown by the program's own log, or by the host's counter.
#include "engine/engine.h"
#include "judge/checks.h"

#include <math.h>
#include <string.h>

// Opening the device costs almost no GPU time. To count as work, the GPU time must reach both this many
// seconds and this share of the trial's duration.
static const double least_gpu_seconds = 0.005, least_gpu_share = 0.01;
// A command uses the GPU steadily if at least this share of the readings of its warm-up run found it on the
// GPU. A trial has fewer readings, but for such a command they should still show GPU time.
static const double steady_share = 0.8;

// Fails if the device is the wrong kind for the process's arm. Returns whether the device has a name.
static bool check_device(CheckResult *c, const ParsedProcess *seen, const char *device) {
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

// Every device that the log names is judged, since a launcher and its worker may have had different ones.
void prove_device(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    const char *reported = seen->output.gpu.device, *logged = seen->capabilities.device;
    bool is_named = check_device(c, seen, reported);
    EACH (device, seen->capabilities.devices)
        is_named |= check_device(c, seen, *device);
    if (reported && logged && *logged && !equal(copy_n(j->arena, reported, strcspn(reported, ",")), logged))
        DOUBTS(c, LOG_OF_ANOTHER_DEVICE, .who = seen->who, .texts = {reported, logged});
    bool logs_device = !j->plan->engine->log_lacks_capabilities || !kind_runs_program(seen->process->kind);
    if (logs_device ? is_named && logged : is_named || sound_probe(j, seen->arm))
        PASSES(c, FACT_PROVEN);
    else
        DOUBTS(c, GPU_UNNAMED, .who = seen->who);
}

// Reports a doubt because some of the work ran on the CPU, as `found` describes. If one of the plan's flags
// asked for that, the doubt names the flag instead, and is not adverse.
static void doubt_work_on_cpu(const Judgement *j, const ParsedProcess *seen, CheckResult *c, Finding found) {
    const Engine *engine = j->plan->engine;
    const char *flag =
        engine->flag_for_cpu ? engine->flag_for_cpu(j->plan, seen->output.gpu.use == GPU_METAL) : NULL;
    if (flag)
        found = (Finding){.reason = CPU_WAS_ASKED_FOR, .texts = {flag}};
    found.who = seen->who;
    check_report(c, UNKNOWN, found);
}

void prove_graph(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    const Capabilities *logged = &seen->capabilities;
    if (logged->weights_on_cpu)
        doubt_work_on_cpu(j, seen, c,
                          (Finding){.reason = PARTLY_OFFLOADED,
                                    .texts = {"its log has all the weights in the CPU's memory"}});
    else if (logged->splits_every_layer)
        doubt_work_on_cpu(j, seen, c, (Finding){.reason = GRAPH_IS_SPLIT, .numbers = {logged->graph_splits}});
    else if (isnan(logged->graph_splits + logged->layers))
        DOUBTS(c, GRAPH_UNSAID, .who = seen->who);
    else
        PASSES(c, FACT_PROVEN);
}

// Returns the host's last reading that counts the process's GPU time. If there is none, every field is
// unknown.
static Reading counted_for(const ParsedProcess *run) {
    Reading last = reading_unknown("host");
    EACH (reading, run->readings)
        if (reading->role == MACHINE_HOST && !isnan(reading->trial_gpu_seconds))
            last = *reading;
    return last;
}

static bool is_work(const Reading *counted, const ParsedProcess *trial) {
    return counted->trial_gpu_seconds >= fmax(least_gpu_seconds, least_gpu_share * trial->process->seconds);
}

// Whether the host took a reading while the trial ran. One in the last second does not count, since the
// process may already have exited.
static bool was_read_in_time(const ParsedProcess *trial) {
    double end = trial->process->started + trial->process->seconds;
    EACH (reading, trial->readings)
        if (reading->role == MACHINE_HOST && reading->phase == PHASE_DURING && reading->seconds < end - 1)
            return true;
    return false;
}

// Whether the host's counter of GPU time shows that the trial used the GPU. Readings are seconds apart and
// can miss a short trial, so GPU time in the arm's warm-up run is accepted instead. The exception is when the
// trial's readings should have caught the work: the warm-up used the GPU steadily, and a reading taken during
// the trial showed no GPU time.
static bool host_counted_work(const Judgement *j, const ParsedProcess *trial) {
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

void prove_layers(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    const GpuClaim *claim = &seen->output.gpu;
    if (kind_score_path(seen->process->kind) != ON_DEVICE) {
        bool used_gpu = seen->capabilities.loaded_on_device || seen->capabilities.offloaded_layers > 0;
        check_report(c, used_gpu ? UNKNOWN : PASSED,
                     (Finding){.reason = used_gpu ? REFERENCE_USED_GPU : FACT_PROVEN, .who = seen->who});
        return;
    }
    switch (claim->use) {
    case GPU_NONE:
        // Stock may fall back to the CPU because its GPU lacks a feature, so that is only a doubt. A fallback
        // in any other arm fails the check.
        if (seen->arm->role == STOCK && other_arm_ran(j))
            DOUBTS(c, STOCK_FELL_BACK, .texts = {claim->reason});
        else
            FAILS(c, FELL_BACK_TO_CPU, .who = seen->who, .texts = {claim->reason});
        break;
    case GPU_OTHER:
        FAILS(c, RAN_ON_OTHER_DEVICE, .who = seen->who, .texts = {claim->reason});
        break;
    case GPU_PARTLY:
        doubt_work_on_cpu(j, seen, c, (Finding){.reason = PARTLY_OFFLOADED, .texts = {claim->reason}});
        break;
    case GPU_METAL:
        PASSES(c, FACT_PROVEN);
        break;
    case GPU_UNSAID:
        if (seen->process->kind == KIND_TRIAL && host_counted_work(j, seen))
            PASSES(c, GPU_TIME_COUNTED);
        else if (kind_does_work(seen->process->kind))
            DOUBTS(c, GPU_USE_UNSHOWN, .who = seen->who);
        break;
    }
}

static void run(Judgement *j, CheckResult *c) {
    int trials = 0, counted = 0;
    Runs work = successful_work(j);
    EACH (seen, work) {
        const Finding *proof = (*seen)->facts[SHOWS_LAYERS];
        trials += is_kept_trial(*seen) && proof->status == PASSED;
        counted += is_kept_trial(*seen) && proof->reason == GPU_TIME_COUNTED;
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
