// The readings of one trial: the wait for calm before it, and those beside and after it.
#pragma once

#include "judge/finding.h"
#include "prepare/machines.h"

// Set `machine`, which is borrowed, and zero the rest. Owns its shell from the first sampler_ask
// until sampler_close, and must not be moved meanwhile.
typedef struct {
    const RunMachine *machine;
    Arena arena;
    Child child;
    bool asked;        // a reading is under way, or waits to be taken
    bool always_lacks; // a part of its readings, even when they are taken again
    Usage usage;
} Sampler;

// A brief reading has only who uses the CPU and the GPU.
typedef enum { READ_ALL, READ_BRIEFLY } ReadingExtent;
void sampler_close(Sampler *sampler);

enum { MAX_WATCHED = 3 }; // the guest, the host, and an extra arm's own machine

// Set the fields down to `record`, which are borrowed, and the log's arena.
typedef struct {
    Sampler *samplers[MAX_WATCHED];
    size_t count;
    const RunMachine *running; // the trial's own machine
    const Record *record;
    bool only_counts_gpu_time; // so the host's counter is read often, and nothing else
    int supervisor;            // the trial's process there, once it is known
    Buffer log;
    const char *first_raw[MAX_WATCHED]; // each machine's first reading as its tools printed it, in that arena
} TrialWatch;

// Reads every machine, and waits for the answers.
bool watch_read(TrialWatch *watch, Phase phase, Error *err);
// In seconds.
typedef struct {
    double longest;
    double patience;                  // with a disturbance that never lets up, and has no reason to
    bool guest_is_young;              // so its own load should pass
    double lasting;                   // how long the calm must have lasted
    double lasting_after_disturbance; // the same, once this wait has seen a disturbance
} CalmWait;

// The trouble in words, with the name of the busiest program. That name is private, so it is only for the
// terminal.
const char *watch_name_culprit(Arena *a, const TrialWatch *watch, const Finding *trouble, Describe *describe);
// Waits for calm. The log keeps the wait's last few readings, and the very last is the trial's
// "before". *trouble gets what was still wrong then, or NULL.
bool watch_wait_for_calm(TrialWatch *watch, CalmWait wait, Describe *describe, const char **trouble,
                         Error *err);
// Reads now and then until the process ends, and counts its GPU time. Readings are never waited for here, so
// that a slow one can't stall the benchmark's pipes or its clock.
void watch_process(TrialWatch *watch, Supervised *process);
