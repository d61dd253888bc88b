// The readings of one trial: those of the wait for calm before it, and those during and after it.
#pragma once

#include "judge/finding.h"
#include "prepare/machines.h"

// A Sampler takes one machine's readings, through a shell that stays open there. Set `machine`, which is
// borrowed, and zero the rest. It owns the shell from its first reading until sampler_close, and must not be
// moved meanwhile.
typedef struct {
    const RunMachine *machine;
    Arena arena;
    Child child;
    bool asked;        // a reading is under way, or waits to be taken
    bool always_lacks; // its readings lack some value even when they are taken again, so they are not retaken
    Usage usage;
} Sampler;

// A brief reading has only who uses the CPU and the GPU.
typedef enum { READ_ALL, READ_BRIEFLY } ReadingExtent;
void sampler_close(Sampler *sampler);

enum { MAX_WATCHED = 3 }; // the guest, the host, and an extra arm's own machine

// The readings around one process. Set the fields down to `record`, which are borrowed, and the log's arena.
typedef struct {
    Sampler *samplers[MAX_WATCHED];
    size_t count;
    const RunMachine *running; // the trial's own machine
    const Record *record;
    bool only_counts_gpu_time; // read the host's GPU counter often, and nothing else
    int supervisor;            // the process id of supervise.sh on `running`, once it is known
    Buffer log;
    // Each machine's first reading as its tools printed it, in the log's arena.
    const char *first_raw[MAX_WATCHED];
} TrialWatch;

// Reads every machine, and waits for the answers.
bool watch_read(TrialWatch *watch, Phase phase, Error *err);
// How long to wait for calm. All times are in seconds.
typedef struct {
    double longest;
    double patience;     // the shorter limit for a disturbance that never lets up and is not expected to
    bool guest_is_young; // the guest has just booted, so its own load should pass
    double lasting;      // how long the calm must have lasted
    double lasting_after_disturbance; // the same, once this wait has seen a disturbance
} CalmWait;

// Describes the trouble, with the name of the busiest program. That name is private, so the text is only for
// the terminal.
const char *watch_name_culprit(Arena *a, const TrialWatch *watch, const Finding *trouble, Describe *describe);
// Waits for calm. The log keeps the wait's last few readings, and the very last is the trial's
// "before". *trouble gets what was still wrong then, or NULL.
bool watch_wait_for_calm(TrialWatch *watch, CalmWait wait, Describe *describe, const char **trouble,
                         Error *err);
// Takes readings at intervals until the process ends, and counts its GPU time. It never blocks on a reading,
// so that a slow one can't stall the benchmark's pipes or distort its time.
void watch_process(TrialWatch *watch, Supervised *process);
