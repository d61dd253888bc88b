// `memory` and `quiet`. The collector discards rounds by these same functions. A bad reading makes
// a check unknown and not failed, since it speaks against the machine and not against the shim.
#include "judge/checks.h"

#include <math.h>

static const double notable_sleep = 1;

static const char *pressure(Arena *a, const Reading *reading) {
    return reading->pressure > PRESSURE_NORMAL
               ? format(a, "the %s was under memory pressure", reading->machine)
               : NULL;
}

static const char *busy(Arena *a, const Limits *limits, const char *machine, double cores) {
    return cores > limits->other_cpu_cores
               ? format(a, "other processes used %.1f CPU cores on the %s", cores, machine)
               : NULL;
}

static const char *hindered(Arena *a, const Limits *limits, const Reading *reading, bool *passing) {
    *passing = false;
    if (reading->low_power > 0)
        return format(a, "the %s was in low-power mode", reading->machine);
    if (equal(reading->machine, "host") && reading->vms > 1 + limits->other_vms)
        return format(a, "the host ran %.0f virtual machines", reading->vms);
    *passing = true;
    return reading->throttled > 0 ? format(a, "the %s was throttled by heat", reading->machine) : NULL;
}

// The GPU's counter can't tell whose load it shows, so it only counts before a trial.
static const char *loaded(Arena *a, const Limits *limits, const Reading *reading) {
    if (reading->gpu_percent > limits->gpu_percent)
        return format(a, "the %s's GPU was %.0f%% busy before the trial", reading->machine,
                      reading->gpu_percent);
    return busy(a, limits, reading->machine, reading->other_cpu_cores);
}

const char *unsettled(Arena *a, const Limits *limits, const Reading *reading, bool *passing) {
    return or_else(hindered(a, limits, reading, passing),
                   or_else(pressure(a, reading), loaded(a, limits, reading)));
}

static void keep_first(const char **slot, const char *reason) {
    *slot = or_else(*slot, reason);
}

static void assess_machine(Arena *a, const Limits *limits, Readings readings, const char *machine,
                           Conditions *c) {
    const Reading *before = NULL, *last = NULL;
    Numbers load = {0};
    bool passing, host = equal(machine, "host");
    EACH (reading, readings) {
        if (!equal(reading->machine, machine) || equal(reading->phase, "calm"))
            continue;
        before = equal(reading->phase, "before") ? reading : before;
        last = equal(reading->phase, "after") ? reading : last;
        keep_first(&c->memory_trouble, pressure(a, reading));
        keep_first(&c->quiet_trouble, hindered(a, limits, reading, &passing));
        if (reading == before)
            keep_first(&c->quiet_trouble, loaded(a, limits, reading));
        else if (!isnan(reading->other_cpu_cores))
            PUSH(a, load, reading->other_cpu_cores);
    }
    keep_first(&c->quiet_trouble, busy(a, limits, machine, mean(load)));
    if (!before || !last) {
        keep_first(&c->memory_unread, format(a, "the %s was not read before and after", machine));
        keep_first(&c->quiet_unread, format(a, "the %s was not read before and after", machine));
        return;
    }

    double swapped = last->swapped_out_bytes - before->swapped_out_bytes;
    if (swapped > limits->swap_out_mib * 1048576)
        keep_first(&c->memory_trouble, format(a, "the %s swapped out %s", machine, human_size(a, swapped)));
    if (!(swapped >= 0) || isnan(before->pressure + last->pressure))
        keep_first(&c->memory_unread, format(a, "the %s's swap or pressure could not be read", machine));
    if (fabs(last->woke_at - before->woke_at) > 0)
        keep_first(&c->quiet_trouble, format(a, "the %s slept", machine));
    // A counter gives no figure for a window that it shares with a VM; a process list always does.
    if (isnan(before->other_cpu_cores) || (isnan(last->busy_seconds) && isnan(last->other_cpu_cores)))
        keep_first(&c->quiet_unread, format(a, "the %s's CPU load could not be read", machine));
    if (host && isnan(before->gpu_percent + before->vms + before->throttled + last->throttled +
                      before->low_power + last->low_power))
        keep_first(&c->quiet_unread, "the host's GPU load, heat or power mode could not be read");
    if (host && (before->vms < 1 || last->vms < 1))
        keep_first(&c->quiet_unread, "the host runs no VM, so the guest is on some other machine");
}

Conditions assess_conditions(Arena *a, const Record *record, const Observed *trial) {
    Conditions c = {0};
    if (trial->arm->role == EXTRA || record->plan.rehearsal)
        return c;
    const Machine *host = record_machine(record, "host");
    if (record_machine(record, "guest") || trial->arm->role != HOST)
        assess_machine(a, &record->plan.limits, trial->readings, "guest", &c);
    if (host || trial->arm->role == HOST)
        assess_machine(a, &record->plan.limits, trial->readings, "host", &c);
    else
        keep_first(&c.quiet_unread, "the host's load, heat and power can't be read from inside the guest");
    if (trial->process->slept_seconds > notable_sleep)
        keep_first(&c.quiet_trouble,
                   format(a, "this machine slept for %s", human_duration(a, trial->process->slept_seconds)));
    if (isnan(trial->process->slept_seconds))
        keep_first(&c.quiet_unread, "sleep was not watched for");
    return c;
}

static void report_noise(Judgement *j, CheckId id, const char *trouble, const Observed *trial) {
    if (!trouble)
        return;
    trouble = trial ? format(j->arena, "%s, in %s", trouble, trial_name(j, trial)) : trouble;
    keep_first(&j->noise, trouble);
    report(j, id, UNKNOWN, "%s", trouble);
}

void check_conditions(Judgement *j) {
    if (j->record->imported) {
        report(j, MEMORY, UNKNOWN, "imported files carry no memory readings");
        report(j, QUIET, UNKNOWN, "imported files carry no readings of load, heat or power");
        return;
    }
    // Trouble is reported before gaps, since it is what makes a run noisy.
    const Machine *host = record_machine(j->record, "host");
    if (host && host->priority <= THROTTLED_PRIORITY)
        report_noise(j, QUIET, "launchd throttled the harness (set the job's ProcessType to Interactive)",
                     NULL);
    size_t kept = 0;
    EACH (trial, j->trials) {
        if (!counts(trial))
            continue;
        kept++;
        report_noise(j, MEMORY, trial->conditions.memory_trouble, trial);
        report_noise(j, QUIET, trial->conditions.quiet_trouble, trial);
    }
    EACH (trial, j->trials) {
        if (counts(trial) && trial->conditions.memory_unread)
            report(j, MEMORY, UNKNOWN, "%s, in %s", trial->conditions.memory_unread, trial_name(j, trial));
        if (counts(trial) && trial->conditions.quiet_unread)
            report(j, QUIET, UNKNOWN, "%s, in %s", trial->conditions.quiet_unread, trial_name(j, trial));
        EACH (reading, trial->readings)
            if (reading->on_battery > 0)
                add_note(j, "The %s ran on battery.", reading->machine);
    }
    if (kept) {
        report(j, MEMORY, PASSED, "no memory pressure and no swapping in %zu trials", kept);
        report(j, QUIET, PASSED, "no other load, sleep, throttling or low-power mode around %zu trials",
               kept);
    }
}
