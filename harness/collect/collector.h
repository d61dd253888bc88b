// Running one process after another into a record. Whatever is already in the record is not run
// again, which is all there is to resuming.
#pragma once

#include "bundle/size.h"
#include "collect/checkpoint.h"
#include "collect/watch.h"
#include "prepare/staging.h"

// Set the first four fields, which are borrowed, and zero the rest. What is added to the record
// belongs to the setup's arena. It owns its samplers until collector_close.
typedef struct Collector {
    Record *record;
    Staging *staging;
    Checkpoint *checkpoint;
    Describe *describe;
    LIST(Sampler *) samplers;
    RecordSize size;
    Process lost;         // whose connection was lost, which ends the run; its `arm` is NULL if there is none
    bool has_waited;      // for calm, at least once since the guest booted
    bool was_calm;        // at the end of some wait
    int timeouts;         // of the last processes in a row
    bool was_disturbed;   // a round was discarded since the last wait
    bool rounds_are_over; // before their time, since more would show nothing new
    bool is_full;         // a bundle could hold no more, so the last process was dropped
    bool cannot_certify;  // the speeds will be rough, whatever more waiting and retrying is done
} Collector;

// Runs `process`, whose id, kind, argv and env are set, and fills in the rest with text from `a`.
// A trial also gets its wait for calm and its readings. `engine` is the one whose program
// it is, or NULL for a probe or a scorer.
bool collector_run(Arena *a, Collector *c, const Engine *engine, const Arm *arm, Process *process,
                   Error *err);
// Where the host runs apart, stops the VM for an arm on the host, and starts it for an arm in the guest.
// collector_run does this itself for the plan's own program.
bool collector_turn_to(Collector *c, const Arm *arm, Error *err);
// Copies the process into the record, if there is room. The checkpoint is not saved.
void collector_add(Collector *c, const Process *process);
// The id for the next untimed process of that kind, arm and label. It belongs to `a`.
const char *untimed_id(Arena *a, const Record *record, ProcessKind kind, const Arm *arm, const char *label);
// A watch over the guest, the host and `running`, which may be NULL. Its log belongs to `a`.
TrialWatch collector_watch(Arena *a, Collector *c, const RunMachine *running);
// Also records the process whose connection was lost, if any.
void collector_close(Collector *c);
// Runs an arm's work untimed. `process` must have its kind and group. `flag` is one more argument, or NULL.
bool run_outside_rounds(Arena *a, Collector *c, const Arm *arm, const char *flag, Process *process,
                        Error *err);
// Like run_outside_rounds, and also shows the step, records the process and saves the checkpoint.
bool collect_untimed(Collector *c, ProcessKind kind, const Arm *arm, Error *err);
