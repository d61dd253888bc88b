// Takes readings of the machines for one trial: while waiting for calm before it, during it, and after it.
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
    bool asked;        // a reading was requested, and its answer has not been collected yet
    bool always_lacks; // retaking a reading did not fill in a missing value, so we no longer retake
    Usage usage;
} Sampler;

// A brief reading lists only the processes that use the CPU and the GPU.
typedef enum { READ_ALL, READ_BRIEFLY } ReadingExtent;
void sampler_close(Sampler *sampler);

enum { MAX_WATCHED = 3 }; // the guest, the host, and an extra arm's own machine

// The readings around one process. The caller sets `log.arena`, and the fields from `samplers` to `record`,
// which are borrowed.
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
    double patience;                  // a shorter limit, for constant load that is not expected to pass
    bool guest_is_young;              // the guest has just booted, so its own load should pass
    double lasting;                   // how long the calm must have lasted
    double lasting_after_disturbance; // replaces `lasting` once this wait has seen a disturbance
} CalmWait;

// Describes the trouble, with the name of the busiest program. That name is private, so the text is only for
// the terminal.
const char *watch_name_culprit(Arena *a, const TrialWatch *watch, const Finding *trouble, Describe *describe);
// Waits until the machines are calm, or the time is up. The log keeps the last few readings, and the final
// one serves as the trial's "before" reading. *trouble is set to what was still wrong then, or NULL.
bool watch_wait_for_calm(TrialWatch *watch, CalmWait wait, Describe *describe, const char **trouble,
                         Error *err);
// Takes readings at intervals until the process ends, and counts its GPU time. It never blocks on a reading,
// so that a slow one can't stall the benchmark's pipes or distort its time.
void watch_process(TrialWatch *watch, Supervised *process);
