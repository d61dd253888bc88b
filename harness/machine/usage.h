// Who used a Mac's CPU and GPU between one reading and the next. Process lists are private, so
// only running totals of these go into a reading.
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

// Zero before the first reading. It owns its arena, which holds the last lists.
typedef struct {
    Arena arena;
    Tasks cpu, gpu;
    double all_seconds, other_seconds, vm_seconds, gpu_seconds;
    double other_vm_seconds;
    bool guest_is_stopped; // so every VM is someone else's. The owner sets this
    TrialSite trial;
    double trial_gpu_seconds;
    int trial_readings, trial_readings_on_gpu;
    // For the terminal only. NULL where nobody else used any.
    const char *busiest_on_cpu, *busiest_on_gpu;
} Usage;

// Takes in the sections "ps" and "gpu clients", either of which may be NULL, and adds the totals to `out`.
void usage_update(Usage *usage, const char *ps, const char *gpu_clients, double own_pid, double script_pid,
                  Buffer *out);
// Processes that begin from now on can be the trial's. NO_TRIAL ends the count.
void usage_begin_trial(Usage *usage, TrialSite site);
