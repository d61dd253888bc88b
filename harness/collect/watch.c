#include "collect/watch.h"

#include "base/clock.h"
#include "judge/conditions.h"
#include "machine/readings.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

// A client of the GPU vanishes with its process, so a short command is only seen by frequent readings.
static const double timed_interval = 5, untimed_interval = 0.05;
// Between two readings of the wait for calm: at first just enough to measure load, and later at leisure.
static const double short_pause = 0.25, long_pause = 2;

static bool log_reading(TrialWatch *watch, size_t index, Phase phase, Error *err) {
    Sampler *sampler = watch->samplers[index];
    const RunMachine *machine = sampler->machine;
    Arena a = {0};
    const char *text;
    bool ok = sampler_take(&a, sampler, &text, err);
    int own_pid = machine == watch->running ? watch->supervisor : 0;
    if (machine->target.local)
        own_pid = (int)getpid();
    const char *condensed = ok ? machine->os->condense(&a, text, own_pid, &sampler->usage) : NULL;
    // The last reading has the sum of the frequent ones.
    if (ok && !(watch->is_untimed && phase == PHASE_DURING))
        readings_add(&watch->log, machine->name, machine->os, phase, clock_wall() - watch->began, condensed);
    if (phase == PHASE_AFTER)
        usage_begin_trial(&sampler->usage, NO_TRIAL);
    if (ok && !watch->first_raw[index])
        watch->first_raw[index] = copy(watch->log.arena, text);
    arena_free(&a);
    return ok;
}

bool watch_read(TrialWatch *watch, Phase phase, Error *err) {
    for (size_t i = 0; i < watch->count; i++)
        if (!sampler_ask(watch->samplers[i], READ_ALL, err))
            return false;
    for (size_t i = 0; i < watch->count; i++) {
        if (log_reading(watch, i, phase, err))
            continue;
        // A shell that has died gets one fresh start; one that hangs does not.
        if (watch->samplers[i]->child.timed_out)
            return false;
        if (!sampler_ask(watch->samplers[i], READ_ALL, err))
            return false;
        if (!log_reading(watch, i, phase, err))
            return false;
    }
    return true;
}

// Makes the last "before" one more reading of the wait, and drops what is too old to count.
static void age_log(TrialWatch *watch) {
    Arena a = {0};
    const char *text =
        replace_all(&a, buffer_text(&watch->log), format(&a, " %s ", phase_names[PHASE_BEFORE]),
                    format(&a, " %s ", phase_names[PHASE_CALM]));
    size_t readings = 1;
    for (const char *at = text; (at = after(at, "\n== "));)
        readings++;
    for (; readings > GPU_SAMPLES * watch->count; readings--)
        text = after(text, "\n== ") - strlen("== ");
    watch->log.size = 0;
    add(&watch->log, text);
    arena_free(&a);
}

// The name of whoever causes the trouble is private, so it is only ever put in this sentence.
static const char *with_culprit(Arena *a, const TrialWatch *watch, const Reading *reading,
                                const Finding *trouble, Describe *describe) {
    const char *culprit = NULL;
    for (size_t i = 0; i < watch->count; i++) {
        const Sampler *sampler = watch->samplers[i];
        if (equal(sampler->machine->name, reading->machine) && trouble->reason == CPU_BUSY)
            culprit = sampler->usage.busiest_on_cpu;
        if (equal(sampler->machine->name, reading->machine) && trouble->reason == GPU_BUSY)
            culprit = sampler->usage.busiest_on_gpu;
    }
    return culprit ? format(a, "%s (busiest: %s)", describe(a, trouble), culprit) : describe(a, trouble);
}

typedef struct {
    const char *words; // NULL when all is calm
    bool transient;    // waiting could mend it
    bool is_gpu;
} Unrest;

// What waiting could mend comes first.
static Unrest find_unrest(const TrialWatch *watch, const Limits *limits, Describe *describe) {
    Arena a = {0};
    Unrest unrest = {0};
    Readings readings = readings_parse(&a, watch->log.data, NULL, NAN);
    EACH (reading, readings) {
        bool transient;
        const Finding *trouble =
            reading->phase == PHASE_BEFORE ? why_not_calm(&a, limits, readings, reading, &transient) : NULL;
        if (trouble && !unrest.transient)
            unrest =
                (Unrest){.words = copy(watch->log.arena, with_culprit(&a, watch, reading, trouble, describe)),
                         .transient = transient,
                         .is_gpu = trouble->reason == GPU_BUSY};
    }
    arena_free(&a);
    return unrest;
}

bool watch_wait_for_calm(TrialWatch *watch, const Limits *limits, CalmWait wait, Describe *describe,
                         const char **trouble, Error *err) {
    double calm_since = clock_awake(), end = calm_since + wait.longest;
    if (wait.lasting > 0 && wait.longest > 0)
        inform("  waiting for %s of calm, since load may come in bursts",
               human_duration(watch->log.arena, wait.lasting));
    if (!watch_read(watch, PHASE_CALM, err))
        return false;
    for (int samples = 1;; samples++) {
        if (!pause_for(samples <= GPU_SAMPLES ? short_pause
                                              : fmax(short_pause, fmin(long_pause, end - clock_awake())),
                       err))
            return false;
        if (!watch_read(watch, PHASE_BEFORE, err))
            return false;
        Unrest unrest = find_unrest(watch, limits, describe);
        *trouble = unrest.words;
        // However short the wait, it takes several samples to know a busy GPU from an odd counter.
        bool needs_samples = unrest.is_gpu && samples < GPU_SAMPLES;
        if (unrest.transient && !needs_samples) {
            calm_since = clock_awake();
            wait.lasting = fmax(wait.lasting, wait.lasting_after_unrest);
        }
        bool is_calm = !unrest.transient && clock_awake() >= calm_since + wait.lasting;
        if (is_calm || (clock_awake() >= end && !needs_samples))
            return true;
        if (samples == GPU_SAMPLES && unrest.transient)
            inform("  waiting up to %s for calm: %s", human_duration(watch->log.arena, wait.longest),
                   unrest.words);
        age_log(watch);
    }
}

static TrialPlace trial_place(const RunMachine *read, const RunMachine *running) {
    if (read->role != MACHINE_HOST || running->role == MACHINE_OTHER)
        return NO_TRIAL;
    return running == read ? TRIAL_HERE : TRIAL_IN_GUEST;
}

void watch_process(TrialWatch *watch, Supervised *process) {
    Child *children[1 + MAX_WATCHED] = {&process->child};
    for (size_t i = 0; i < watch->count; i++) {
        Sampler *sampler = watch->samplers[i];
        children[1 + i] = &sampler->child;
        usage_begin_trial(&sampler->usage, trial_place(sampler->machine, watch->running));
    }
    double reading_interval = watch->is_untimed ? untimed_interval : timed_interval;
    Error ignored; // a reading that fails is a gap; a connection that fails ends the process too
    for (double next = clock_awake() + reading_interval; supervised_running(process);) {
        watch->supervisor = process->pid;
        bool due = clock_awake() >= next;
        if (due)
            next = clock_awake() + reading_interval;
        for (size_t i = 0; i < watch->count; i++) {
            if (sampler_ready(watch->samplers[i]))
                log_reading(watch, i, PHASE_DURING, &ignored);
            if (due && !watch->samplers[i]->asked)
                sampler_ask(watch->samplers[i], watch->is_untimed ? READ_BRIEFLY : READ_ALL, &ignored);
        }
        children_poll(children, 1 + watch->count, next - clock_awake());
    }
    // The reading under way may be the only one that saw the process.
    for (size_t i = 0; watch->is_untimed && i < watch->count; i++)
        if (watch->samplers[i]->asked)
            log_reading(watch, i, PHASE_DURING, &ignored);
}
