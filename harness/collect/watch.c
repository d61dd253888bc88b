// Each machine runs one long-lived shell, which answers every line that we send with a reading. Its loop is
// `each_line` in remote/prelude.sh.
#include "collect/watch.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/phrase.h"
#include "base/stop.h"
#include "base/terminal.h"
#include "judge/conditions.h"
#include "machine/readings.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const char end_mark[] = "\n@metalproof-answered\n";
static const double reading_timeout = 60;

static void end_shell(Sampler *sampler) {
    child_kill(&sampler->child);
    arena_free(&sampler->arena);
    sampler->child = (Child){0};
    sampler->asked = false;
}

// Asks for a reading, starting the shell if it is not running. An earlier reading that was never collected is
// dropped.
static bool sampler_ask(Sampler *sampler, ReadingExtent extent, Error *err) {
    if (sampler->asked || sampler->child.done)
        end_shell(sampler);
    if (!sampler->child.pid) {
        Command command =
            target_command(&sampler->arena, &sampler->machine->target, sampler->machine->os->script,
                           STRINGS("read", sampler->machine->name));
        command.input_pipe = true;
        if (!child_start(&sampler->arena, &command, &sampler->child, err))
            return false;
    }
    Bytes line = bytes_of(extent == READ_BRIEFLY ? "brief\n" : "\n");
    write_all(sampler->child.input, line.data, line.size); // if it fails, sampler_take says why
    sampler->asked = true;
    return true;
}

// Whether sampler_take would return at once. The caller must poll `child` for this to change.
static bool sampler_ready(const Sampler *sampler) {
    const Child *child = &sampler->child;
    return sampler->asked && (buffer_ends_with(&child->out, end_mark) || child->done || child->overflowed);
}

// Clears the last answer from the buffer. The banner stays, since target_reply needs it to find where the
// next answer starts.
static void forget_answer(Arena *a, Buffer *out) {
    const char *all = text_copy(a, normalized(a, buffer_bytes(out)));
    out->size = 0;
    buffer_add_bytes(out, all, (size_t)(after_banner(all, NULL) - all));
}

static bool read_answer(Arena *a, const Sampler *sampler, const char **text, Error *err) {
    const Target *target = &sampler->machine->target;
    Reply reply;
    if (!keep_going(err))
        return false;
    if (!target_reply(a, target, &sampler->child, &reply, err))
        return false;
    if (!ends_with(reply.out, end_mark))
        return FAIL(err, STATUS_SYSTEM,
                    "the shell that monitors load and memory on %s ended early; check that machine%s",
                    target->spec, log_tail(a, reply.err));
    *text = without_suffix(a, reply.out, end_mark);
    return true;
}

// Waits for the reading that was asked for, and gives it as the machine's tools printed it.
// A failure ends the shell, and `child` shows why until the next sampler_ask.
static bool sampler_take(Arena *a, Sampler *sampler, const char **text, Error *err) {
    Child *child = &sampler->child;
    for (double end = clock_awake() + reading_timeout;
         !sampler_ready(sampler) && clock_awake() < end && keep_going(err);)
        children_poll(&child, 1, 0.25);
    child->timed_out = !sampler_ready(sampler);
    sampler->asked = false;
    if (!read_answer(a, sampler, text, err)) {
        child_kill(child);
        return false;
    }
    forget_answer(a, &child->out);
    return true;
}

void sampler_close(Sampler *sampler) {
    end_shell(sampler);
    arena_free(&sampler->usage.arena);
    sampler->usage = (Usage){0};
}

// The seconds between readings during a timed and an untimed process. macOS drops a process's GPU counter
// when the process exits, so only frequent readings can catch a short command.
static const double timed_interval = 5, untimed_interval = 0.05;
// The pauses between readings in the wait for calm. The first few are just long enough to measure load, and
// later ones are longer.
static const double short_pause = 0.25, long_pause = 2;

static bool is_whole(const RunMachine *machine, const char *condensed) {
    Reading reading = reading_unknown(machine->name);
    machine->os->read(condensed, &reading);
    return machine->os != &os_macos || reading_is_whole(&reading);
}

// Collects the requested reading, and adds it to the log. If a value is missing from it and `may_retake` is
// set, this logs nothing and returns false, so that the caller can take it again.
static bool log_reading(TrialWatch *watch, size_t index, Phase phase, bool may_retake, Error *err) {
    Sampler *sampler = watch->samplers[index];
    const RunMachine *machine = sampler->machine;
    Arena a = {0};
    const char *text = NULL;
    bool ok = sampler_take(&a, sampler, &text, err);
    int own_pid = machine == watch->running ? watch->supervisor : 0;
    if (machine->target.local)
        own_pid = (int)getpid();
    const char *condensed =
        ok && machine->os->condense ? machine->os->condense(&a, text, own_pid, &sampler->usage) : text;
    if (ok && phase != PHASE_DURING) {
        bool lacks = !is_whole(machine, condensed);
        ok = !lacks || !may_retake || sampler->always_lacks;
        sampler->always_lacks = lacks && ok;
    }
    // The frequent GPU readings are not logged, since the final reading has their total.
    if (ok && !(watch->only_counts_gpu_time && phase == PHASE_DURING))
        readings_add(&watch->log, machine->name, machine->os->name, phase,
                     clock_wall() - watch->record->began, condensed);
    if (ok && phase == PHASE_AFTER)
        usage_begin_trial(&sampler->usage, NO_TRIAL);
    if (ok && !watch->first_raw[index])
        watch->first_raw[index] = text_copy(watch->log.arena, text);
    arena_free(&a);
    return ok;
}

bool watch_read(TrialWatch *watch, Phase phase, Error *err) {
    for (size_t i = 0; i < watch->count; i++)
        if (!sampler_ask(watch->samplers[i], READ_ALL, err))
            return false;
    for (size_t i = 0; i < watch->count; i++) {
        if (log_reading(watch, i, phase, true, err))
            continue;
        // A reading that failed is taken once more, unless its shell hung.
        if (watch->samplers[i]->child.timed_out)
            return false;
        if (!sampler_ask(watch->samplers[i], READ_ALL, err))
            return false;
        if (!log_reading(watch, i, phase, false, err))
            return false;
    }
    return true;
}

// Relabels the last "before" reading as one of the wait for calm, and drops the readings that are too old to
// count.
static void age_log(TrialWatch *watch) {
    Arena a = {0};
    const char *text =
        replace_all(&a, buffer_text(&watch->log), format(&a, " %s ", phase_names[PHASE_BEFORE]),
                    format(&a, " %s ", phase_names[PHASE_CALM]));
    size_t readings = 1;
    for (const char *at = text; (at = text_after(at, "\n== "));)
        readings++;
    for (; readings > GPU_SAMPLES * watch->count; readings--)
        text = text_after(text, "\n== ") - strlen("== ");
    watch->log.size = 0;
    buffer_add(&watch->log, text);
    arena_free(&a);
}

const char *watch_name_culprit(Arena *a, const TrialWatch *watch, const Finding *trouble,
                               Describe *describe) {
    const char *culprit = NULL;
    for (size_t i = 0; i < watch->count; i++) {
        const Sampler *sampler = watch->samplers[i];
        if (equal(sampler->machine->name, trouble->texts[0]) && trouble->reason == CPU_BUSY)
            culprit = sampler->usage.busiest_on_cpu;
        if (equal(sampler->machine->name, trouble->texts[0]) && trouble->reason == GPU_BUSY)
            culprit = sampler->usage.busiest_on_gpu;
    }
    return culprit ? format(a, "%s (busiest: %s)", describe(a, trouble), culprit) : describe(a, trouble);
}

typedef struct {
    const char *words; // NULL when all is calm
    bool transient;    // waiting could end the disturbance
    bool should_pass;  // it is heat, or the load of a guest that has just booted
    bool is_gpu;
} Disturbance;

// Returns what is disturbing the machines, if anything. If there are several disturbances, it prefers one
// that waiting could end.
static Disturbance find_disturbance(const TrialWatch *watch, const CalmWait *wait, Describe *describe) {
    Arena a = {0};
    Disturbance disturbance = {0};
    Readings readings = readings_parse(&a, watch->log.data, NULL, NAN);
    EACH (reading, readings) {
        bool transient;
        const Finding *trouble = reading->phase == PHASE_BEFORE
                                     ? why_not_calm(&a, watch->record, readings, reading, &transient)
                                     : NULL;
        if (trouble && !disturbance.transient)
            disturbance = (Disturbance){
                .words = text_copy(watch->log.arena, watch_name_culprit(&a, watch, trouble, describe)),
                .transient = transient,
                .should_pass =
                    trouble->reason == THROTTLED || (wait->guest_is_young && reading->role == MACHINE_GUEST),
                .is_gpu = trouble->reason == GPU_BUSY};
    }
    arena_free(&a);
    return disturbance;
}

bool watch_wait_for_calm(TrialWatch *watch, CalmWait wait, Describe *describe, const char **trouble,
                         Error *err) {
    double calm_since = clock_awake(), hopeful_at = calm_since, end = calm_since + wait.longest;
    if (wait.lasting > 0 && wait.longest > 0)
        inform("  waiting until the machine has been idle for %s, since load may come in bursts",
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
        Disturbance disturbance = find_disturbance(watch, &wait, describe);
        *trouble = disturbance.words;
        // Even when the wait is short, it takes several samples to tell a busy GPU from one stray value of
        // its counter.
        bool needs_samples = disturbance.is_gpu && samples < GPU_SAMPLES;
        if (disturbance.transient && !needs_samples) {
            calm_since = clock_awake();
            wait.lasting = fmax(wait.lasting, wait.lasting_after_disturbance);
        }
        bool is_calm = !disturbance.transient && clock_awake() >= calm_since + wait.lasting;
        hopeful_at = !disturbance.transient || disturbance.should_pass ? clock_awake() : hopeful_at;
        if (is_calm || (clock_awake() >= fmin(end, hopeful_at + wait.patience) && !needs_samples))
            return true;
        if (samples == GPU_SAMPLES && disturbance.transient)
            inform("  waiting up to %s for the machine to be idle: %s",
                   human_duration(watch->log.arena,
                                  disturbance.should_pass ? wait.longest : fmin(wait.longest, wait.patience)),
                   disturbance.words);
        age_log(watch);
    }
}

static TrialSite trial_site(const RunMachine *read, const RunMachine *running) {
    if (read->role != MACHINE_HOST || running->role == MACHINE_OTHER)
        return NO_TRIAL;
    return running == read ? TRIAL_HERE : TRIAL_IN_GUEST;
}

void watch_process(TrialWatch *watch, Supervised *process) {
    Child *children[1 + MAX_WATCHED] = {&process->child};
    for (size_t i = 0; i < watch->count; i++) {
        Sampler *sampler = watch->samplers[i];
        children[1 + i] = &sampler->child;
        usage_begin_trial(&sampler->usage, trial_site(sampler->machine, watch->running));
    }
    double reading_interval = watch->only_counts_gpu_time ? untimed_interval : timed_interval;
    // A failed reading only leaves a gap in the log. If the connection was lost, the process ends too, and
    // that is reported instead.
    Error ignored;
    for (double next = clock_awake() + reading_interval; supervised_running(process);) {
        watch->supervisor = process->pid;
        bool due = clock_awake() >= next;
        if (due)
            next = clock_awake() + reading_interval;
        for (size_t i = 0; i < watch->count; i++) {
            if (sampler_ready(watch->samplers[i]))
                log_reading(watch, i, PHASE_DURING, false, &ignored);
            if (due && !watch->samplers[i]->asked)
                sampler_ask(watch->samplers[i], watch->only_counts_gpu_time ? READ_BRIEFLY : READ_ALL,
                            &ignored);
        }
        children_poll(children, 1 + watch->count, fmin(1, next - clock_awake()));
        progress_tick();
    }
    // The reading under way may be the only one that saw the process.
    for (size_t i = 0; watch->only_counts_gpu_time && i < watch->count; i++)
        if (watch->samplers[i]->asked)
            log_reading(watch, i, PHASE_DURING, false, &ignored);
}
