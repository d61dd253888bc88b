// Who used a Mac's CPU and GPU between one reading and the next. A list of processes is private, so a reading
// holds only running totals of their CPU and GPU time.
#pragma once

#include "base/text.h"

typedef struct {
    double pid, parent;
    double seconds; // used so far
    const char *name;
    bool of_trial; // it began during the trial, and works for it
} Task;
typedef LIST(Task) Tasks;

// Where the trial under way runs, as seen from the machine that is read.
typedef enum { NO_TRIAL, TRIAL_HERE, TRIAL_IN_GUEST } TrialSite;

// Running totals for one machine. Zero it before the first reading. It owns its arena, which holds the
// previous reading's lists of processes.
typedef struct {
    Arena arena;
    Tasks cpu, gpu;
    double all_seconds, other_seconds, vm_seconds, gpu_seconds;
    double other_vm_seconds;
    // Set by the caller when our guest is stopped, so that every running VM is someone else's.
    bool guest_is_stopped;
    TrialSite trial;
    double trial_gpu_seconds;
    int trial_readings, trial_readings_on_gpu;
    // The names of the busiest programs, or NULL if there was none. They are private, so they are shown only
    // on the terminal.
    const char *busiest_on_cpu, *busiest_on_gpu;
} Usage;

// Updates the running totals from a reading's sections "ps" and "gpu clients", either of which may be NULL.
// Appends the new totals to `out` as text.
void usage_update(Usage *usage, const char *ps, const char *gpu_clients, double own_pid, double script_pid,
                  Buffer *out);
// Starts counting a trial's GPU use. Only processes that start after this call can count as the trial's.
// NO_TRIAL ends the count.
void usage_begin_trial(Usage *usage, TrialSite site);
