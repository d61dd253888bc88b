// One process, and for a trial, the readings around it. Readings during a trial are taken beside
// it and never waited for, so that a slow one can't stall the benchmark's pipes or its clock.
#include "collect/collect.h"

#include "base/clock.h"
#include "collect/work.h"
#include "judge/judge.h"
#include "target/job.h"

#include <math.h>
#include <unistd.h>

static const double reading_interval = 5, calm_interval = 2, load_window = 0.5;

typedef struct {
    const Session *session;
    const Site *running; // the trial's own machine
    Job job;
    Site *watched[3];
    size_t count;
    Buffer log;
} Trial;

static bool log_reading(Trial *t, Site *site, const char *phase, Error *err) {
    Arena a = {0};
    const char *text;
    bool ok = gauge_take(&a, &site->gauge, &text, err);
    int own_pid = site->target.local ? (int)getpid() : site == t->running ? t->job.pid : 0;
    if (ok)
        readings_add(&t->log, site->name, site->os, phase, clock_wall() - t->session->record.began,
                     site->os->condense(&a, text, own_pid));
    arena_free(&a);
    return ok;
}

static bool read_all(Trial *t, const char *phase, Error *err) {
    for (size_t i = 0; i < t->count; i++)
        if (!gauge_ask(&t->watched[i]->gauge, err))
            return false;
    for (size_t i = 0; i < t->count; i++) {
        Site *site = t->watched[i];
        if (log_reading(t, site, phase, err))
            continue;
        // A shell that has died gets one fresh start; one that hangs does not.
        if (site->gauge.child.timed_out || !gauge_ask(&site->gauge, err) || !log_reading(t, site, phase, err))
            return false;
    }
    return true;
}

// What waiting could still mend, or NULL.
static const char *passing_trouble(Arena *a, const Trial *t) {
    Readings readings = readings_parse(a, t->log.data, NULL, NAN);
    EACH (reading, readings) {
        bool passing;
        const char *trouble = unsettled(a, &t->session->record.plan.limits, reading, &passing);
        if (trouble && passing)
            return trouble;
    }
    return NULL;
}

// The reading that ends the wait is the trial's "before".
static bool wait_for_calm(Arena *a, Trial *t, Error *err) {
    const Plan *plan = &t->session->record.plan;
    if (plan->rehearsal)
        return read_all(t, "before", err);
    bool two_readings = false;
    for (size_t i = 0; i < t->count; i++)
        two_readings |= t->watched[i]->os->load_needs_two_readings;

    double end = clock_awake() + plan->limits.calm_seconds;
    for (bool told = false;; told = true) {
        t->log.size = 0;
        if ((two_readings && !(read_all(t, "calm", err) && pause_for(load_window, err))) ||
            !read_all(t, "before", err))
            return false;
        const char *trouble = passing_trouble(a, t);
        if (!trouble || clock_awake() >= end)
            return true;
        if (!told)
            inform("  waiting up to %s for calm: %s", human_duration(a, plan->limits.calm_seconds), trouble);
        if (!pause_for(fmin(calm_interval, end - clock_awake()), err))
            return false;
    }
}

static void watch_job(Trial *t) {
    Child *children[1 + COUNT(t->watched)] = {&t->job.child};
    for (size_t i = 0; i < t->count; i++)
        children[1 + i] = &t->watched[i]->gauge.child;
    Error ignored; // a reading that fails is a gap; a connection that fails ends the job too
    for (double next = clock_awake() + reading_interval; job_running(&t->job);) {
        bool due = clock_awake() >= next;
        next = due ? clock_awake() + reading_interval : next;
        for (size_t i = 0; i < t->count; i++) {
            Gauge *gauge = &t->watched[i]->gauge;
            if (gauge_ready(gauge))
                log_reading(t, t->watched[i], "during", &ignored);
            if (due && !gauge->asked)
                gauge_ask(gauge, &ignored);
        }
        children_poll(children, 1 + t->count, next - clock_awake());
    }
}

static bool measure(Arena *a, Trial *t, Process *process, Error *err) {
    const Record *record = &t->session->record;
    if (t->count && !wait_for_calm(a, t, err))
        return false;
    double asleep = clock_asleep();
    process->started = clock_wall() - record->began;
    JobSpec spec = {t->running->scratch, process->env, process->argv, record->plan.limits.timeout_seconds};
    if (!job_start(a, &t->running->target, &spec, &t->job, err))
        return false;
    watch_job(t);
    if (!job_finish(a, &t->job, err) || !read_all(t, "after", err))
        return false;

    process->exit = t->job.exit;
    process->stopped = t->job.stopped;
    process->seconds = t->job.ended - t->job.began;
    process->cpu_seconds = t->job.cpu_seconds;
    process->slept_seconds = fmax(0, clock_asleep() - asleep);
    process->out = t->job.out;
    process->err = t->job.err;
    process->readings = t->log.data;
    return true;
}

bool run_process(Session *s, const Arm *arm, Process process, Error *err) {
    Arena a = {0};
    Trial t = {.session = s, .running = session_site(s, arm->machine), .log.arena = &a};
    EACH (site, s->sites)
        if (equal(process.kind, "trial") && (*site == t.running || among((*site)->name, "guest host")))
            t.watched[t.count++] = *site;
    process.arm = arm->name;
    bool ok = measure(&a, &t, &process, err) && work_add(s, &process, err);
    arena_free(&a);
    return ok;
}
