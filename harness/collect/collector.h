// Running one process after another into a record. Whatever is already in the record is not run
// again, which is all there is to resuming.
#pragma once

#include "bundle/size.h"
#include "collect/checkpoint.h"
#include "collect/watch.h"
#include "prepare/staging.h"

// Set the first four fields, which are borrowed, and zero the rest. What is added to the record
// belongs to the setup's arena. It owns its samplers until collector_close.
typedef struct {
    Record *record;
    Staging *staging;
    Checkpoint *checkpoint;
    Describe *describe;
    LIST(Sampler *) samplers;
    RecordSize size;
    bool has_waited;     // for calm, at least once
    bool was_disturbed;  // a round was discarded since the last wait
    bool is_full;        // a bundle could hold no more, so the last process was dropped
    bool cannot_certify; // a disturbed round was kept, so waiting and retrying can't save the certificate
} Collector;

// Runs `process`, whose id, kind, argv and env are set, and fills in the rest with text from `a`.
// A trial also gets its wait for calm and its readings.
bool collector_run(Arena *a, Collector *c, const Arm *arm, Process *process, Error *err);
// Copies the process into the record, if there is room. The checkpoint is not saved.
void collector_add(Collector *c, const Process *process);
// The id for the next untimed process of that kind, arm and label. It belongs to `a`.
const char *untimed_id(Arena *a, const Record *record, ProcessKind kind, const Arm *arm, const char *label);
// A watch over the guest, the host and `running`, which may be NULL. Its log belongs to `a`.
TrialWatch collector_watch(Arena *a, Collector *c, const RunMachine *running);
// The variable that keeps the host arm on a guest's kernels; NULL if it has no others.
const char *collector_twin_variable(const Collector *c);
void collector_close(Collector *c);
bool collect_probes(Collector *c, Error *err);
