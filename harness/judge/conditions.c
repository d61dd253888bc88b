#include "judge/conditions.h"

#include "judge/stats.h"

#include <math.h>

// Sleep is measured as the difference between two clocks. Without sleep, they agree to well within this many
// seconds.
static const double notable_sleep = 1;
// A machine that gives no reading for this many seconds has frozen. Readings are five seconds apart, and a
// machine under full load may miss one or two.
static const double longest_silence = 20;
// The host sees a guest's CPU time in the VM's process. If that process used less than this share of the
// guest's time, it belongs to some other VM.
static const double least_vm_share = 0.25;

// Whether the machine compressed or swapped out memory between two readings. Memory pressure slows nothing
// until macOS does one of those. If the amount compressed is unknown, this returns true.
static bool was_squeezed(const Limits *limits, const Reading *from, const Reading *to) {
    double compressed =
        fmax(to->compressed_bytes - from->compressed_bytes, to->compressor_bytes - from->compressor_bytes);
    return !(compressed <= limits->swap_out_mib * MIB) || to->swapped_out_bytes > from->swapped_out_bytes;
}

// Reports other processes that use too many cores. The benchmark may use as many cores as the guest has.
// Beyond the plan's limit, other load may take only half of the remaining cores, since those are often
// efficiency cores and share the memory bus.
static const Finding *cpu_load(Arena *a, const Record *record, const char *machine, double cores) {
    const Machine *own = record_machine(record, machine), *guest = record_guest(record);
    double spare = own && guest ? fmax(0, own->cores - guest->cores) : 0;
    return cores > record->plan.limits.other_cpu_cores + spare / 2
               ? FINDING(a, CPU_BUSY, .texts = {machine}, .numbers = {cores})
               : NULL;
}

// Reports a disturbance that waiting won't end: low-power mode, or too many VMs. Other VMs are normally
// judged by their load, so their number counts only if that load could not be read.
static const Finding *lasting_hindrance(Arena *a, const Limits *limits, const Reading *reading) {
    if (reading->low_power > 0)
        return FINDING(a, LOW_POWER, .texts = {reading->machine});
    if (reading->role == MACHINE_HOST && reading->vms > 1 + limits->other_vms &&
        isnan(reading->other_vm_cpu_seconds))
        return FINDING(a, OTHER_VMS, .numbers = {reading->vms});
    return NULL;
}

static const Finding *heat(Arena *a, const Reading *reading) {
    return reading->throttled > 0 ? FINDING(a, THROTTLED, .texts = {reading->machine}) : NULL;
}

typedef struct {
    int samples, high;
    int full_but_idle;      // samples that read 100% while the renderer and tiler counters read 0
    double clients_percent; // the GPU time of all processes over the wait; NAN if unknown
} GpuWait;

// Sums up the GPU's load over the wait before a trial. The first reading is skipped unless it is the only
// one, since the utilisation counter may be an average since it was last read, however long ago that was.
static GpuWait gpu_wait(const Limits *limits, Readings readings, const Reading *before) {
    GpuWait wait = {.clients_percent = NAN};
    const Reading *first = NULL;
    for (const Reading *reading = readings.at; reading <= before; reading++) {
        if (!equal(reading->machine, before->machine))
            continue;
        first = first ? first : reading;
        if (reading != before && (reading == first || reading->phase != PHASE_CALM))
            continue;
        wait.samples++;
        wait.high += reading->gpu_percent > limits->gpu_percent;
        wait.full_but_idle += reading->gpu_percent == 100 && reading->gpu_drawing_percent == 0;
    }
    if (first && before->seconds > first->seconds)
        wait.clients_percent =
            100 * (before->gpu_seconds - first->gpu_seconds) / (before->seconds - first->seconds);
    return wait;
}

bool gpu_counter_is_stuck(const Limits *limits, Readings readings, const Reading *before) {
    enum { LEAST_SAMPLES = 3 };
    GpuWait wait = gpu_wait(limits, readings, before);
    return wait.samples >= LEAST_SAMPLES && wait.full_but_idle == wait.samples &&
           !(wait.clients_percent > limits->gpu_percent);
}

// Returns a finding if other programs were using the GPU, or NULL. The utilisation counter can't tell their
// load from ours, so it is used only before a trial. On some idle Macs it jumps between 0 and 100, so over
// two thirds of its samples must be high.
static const Finding *gpu_load(Arena *a, const Limits *limits, Readings readings, const Reading *before) {
    GpuWait wait = gpu_wait(limits, readings, before);
    bool counter_high = 3 * wait.high > 2 * wait.samples && !gpu_counter_is_stuck(limits, readings, before);
    if (!counter_high && !(wait.clients_percent > limits->gpu_percent))
        return NULL;
    return FINDING(a, GPU_BUSY, .texts = {before->machine},
                   .numbers = {fmin(100, fmax(before->gpu_percent, wait.clients_percent))});
}

static const Finding *load_before(Arena *a, const Record *record, Readings readings, const Reading *before) {
    return either(gpu_load(a, &record->plan.limits, readings, before),
                  cpu_load(a, record, before->machine, before->other_cpu_cores));
}

const Finding *why_not_calm(Arena *a, const Record *record, Readings readings, const Reading *before,
                            bool *transient) {
    const Limits *limits = &record->plan.limits;
    const Finding *lasting = lasting_hindrance(a, limits, before);
    const Reading *first = readings.at;
    while (!equal(first->machine, before->machine))
        first++;
    bool is_short = before->pressure > PRESSURE_NORMAL && was_squeezed(limits, first, before);
    *transient = !lasting;
    return either(either(lasting, heat(a, before)),
                  is_short ? FINDING(a, MEMORY_PRESSURE, .texts = {before->machine})
                           : load_before(a, record, readings, before));
}

// The state for assessing one machine's readings over one trial.
typedef struct {
    Arena *arena;
    const Record *record;
    const Limits *limits;
    const char *machine;
    bool had_pressure;
    bool needs_vm; // the guest should have been running during this trial
    const Reading *before, *last;
    double longest_gap; // between two of its readings
    Conditions *found;
} Watch;

static void keep_first(const Finding **slot, const Finding *finding) {
    *slot = either(*slot, finding);
}

static void watch_readings(Watch *w, Readings readings) {
    Arena *a = w->arena;
    Conditions *c = w->found;
    Numbers load = {0};
    double previous = NAN;
    EACH (reading, readings) {
        if (!equal(reading->machine, w->machine) || reading->phase == PHASE_CALM)
            continue;
        w->before = reading->phase == PHASE_BEFORE ? reading : w->before;
        w->last = reading->phase == PHASE_AFTER ? reading : w->last;
        w->longest_gap = fmax(w->longest_gap, reading->seconds - previous);
        previous = reading->seconds;
        w->had_pressure |= reading->pressure > PRESSURE_NORMAL;
        keep_first(&c->quiet_trouble, either(lasting_hindrance(a, w->limits, reading), heat(a, reading)));
        if (reading == w->before)
            keep_first(&c->quiet_trouble, load_before(a, w->record, readings, reading));
        else if (!isnan(reading->other_cpu_cores))
            PUSH(a, load, reading->other_cpu_cores);
    }
    keep_first(&c->quiet_trouble, cpu_load(a, w->record, w->machine, mean(load)));
}

static void compare_ends(const Watch *w) {
    Arena *a = w->arena;
    Conditions *c = w->found;
    const Reading *before = w->before, *last = w->last;
    double swapped = last->swapped_out_bytes - before->swapped_out_bytes;
    if (w->had_pressure && was_squeezed(w->limits, before, last))
        keep_first(&c->memory_trouble, FINDING(a, MEMORY_PRESSURE, .texts = {w->machine}));
    else if (w->had_pressure)
        keep_first(&c->memory_remark, FINDING(a, HARMLESS_PRESSURE, .texts = {w->machine}));
    if (swapped > w->limits->swap_out_mib * MIB)
        keep_first(&c->memory_trouble, FINDING(a, SWAPPED_OUT, .texts = {w->machine}, .numbers = {swapped}));
    if (!(swapped >= 0) || isnan(before->pressure + last->pressure))
        keep_first(&c->memory_gap, FINDING(a, NOT_READ, .texts = {w->machine, "swap or pressure"}));
    if (fabs(last->woke_at - before->woke_at) > 0) {
        c->host_slept |= before->role == MACHINE_HOST;
        keep_first(&c->quiet_trouble, FINDING(a, MACHINE_SLEPT, .texts = {w->machine}));
    }
    // The last reading has no CPU load if its interval was very short or was shared with a VM, so its raw
    // count of busy time is accepted instead.
    if (isnan(before->other_cpu_cores) || (isnan(last->busy_seconds) && isnan(last->other_cpu_cores)))
        keep_first(&c->quiet_gap, FINDING(a, NOT_READ, .texts = {w->machine, "CPU load"}));
    if (before->role != MACHINE_HOST)
        return;
    if (isnan(before->gpu_percent + before->vms + before->throttled + last->throttled + before->low_power +
              last->low_power))
        keep_first(&c->quiet_gap,
                   FINDING(a, NOT_READ, .texts = {w->machine, "GPU load, heat or power mode"}));
    if (w->needs_vm && (before->vms < 1 || last->vms < 1))
        keep_first(&c->quiet_gap, FINDING(a, HOST_RUNS_NO_VM));
}

// `guest_cpu_seconds` is the trial's CPU time if it ran in the guest, and otherwise NAN.
static void compare_counters(const Watch *w, double guest_cpu_seconds) {
    Arena *a = w->arena;
    Conditions *c = w->found;
    const Reading *before = w->before, *last = w->last;
    double swapped = last->swapped_in_bytes - before->swapped_in_bytes;
    if (swapped > w->limits->swap_in_mib * MIB)
        keep_first(&c->memory_trouble, FINDING(a, SWAPPED_IN, .texts = {w->machine}, .numbers = {swapped}));
    if (!(swapped >= 0))
        keep_first(&c->memory_gap, FINDING(a, NOT_READ, .texts = {w->machine, "swap or pressure"}));
    if (w->longest_gap > longest_silence)
        keep_first(&c->quiet_trouble,
                   FINDING(a, MACHINE_FROZE, .texts = {w->machine}, .numbers = {w->longest_gap}));
    if (before->role == MACHINE_HOST && isnan(before->heat + last->heat))
        keep_first(&c->quiet_gap, FINDING(a, NOT_READ, .texts = {w->machine, "thermal pressure"}));
    if (!(last->busy_seconds >= before->busy_seconds))
        keep_first(&c->quiet_gap, FINDING(a, NOT_READ, .texts = {w->machine, "CPU time"}));
    double vm_seconds = last->vm_cpu_seconds - before->vm_cpu_seconds;
    if (before->role == MACHINE_HOST && guest_cpu_seconds >= 1 &&
        !(vm_seconds >= least_vm_share * guest_cpu_seconds))
        keep_first(&c->quiet_gap, FINDING(a, HOST_VM_IDLE));
}

static void assess_machine(Watch w, Readings readings, double guest_cpu_seconds) {
    watch_readings(&w, readings);
    if (!w.before || !w.last) {
        const Finding *unread = FINDING(w.arena, NOT_READ_AROUND, .texts = {w.machine});
        keep_first(&w.found->memory_gap, unread);
        keep_first(&w.found->quiet_gap, unread);
        return;
    }
    compare_ends(&w);
    compare_counters(&w, guest_cpu_seconds);
}

Conditions conditions_assess(Arena *a, const Record *record, const Process *trial, Readings readings) {
    Conditions c = {0};
    const Arm *arm = plan_arm(&record->plan, trial->arm);
    if (arm->role == EXTRA || record->plan.rehearsal)
        return c;
    for (MachineRole role = MACHINE_GUEST; role < MACHINE_OTHER; role++) {
        Watch watch = {.arena = a,
                       .record = record,
                       .limits = &record->plan.limits,
                       .machine = machine_role_names[role],
                       .needs_vm = !runs_apart(record, arm),
                       .found = &c};
        if (role == MACHINE_GUEST && !watch.needs_vm)
            continue;
        if (record_machine(record, watch.machine) || arm->runs_on == role)
            assess_machine(watch, readings, arm->runs_on == MACHINE_GUEST ? trial->cpu_seconds : NAN);
        else if (role == MACHINE_HOST)
            keep_first(&c.quiet_gap, FINDING(a, HOST_OUT_OF_SIGHT));
    }
    if (trial->slept_seconds > notable_sleep)
        keep_first(&c.quiet_trouble, FINDING(a, HARNESS_SLEPT, .numbers = {trial->slept_seconds}));
    if (isnan(trial->slept_seconds))
        keep_first(&c.quiet_gap, FINDING(a, SLEEP_NOT_WATCHED));
    return c;
}

const Finding *conditions_trouble(const Conditions *conditions) {
    return either(conditions->memory_trouble, conditions->quiet_trouble);
}

bool process_slept(const Process *process, const Conditions *conditions) {
    return process->slept_seconds > notable_sleep || conditions->host_slept;
}
