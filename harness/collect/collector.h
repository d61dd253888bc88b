// The collector runs processes one at a time, and adds them to a record. It never repeats what the record
// already has, so resuming needs no logic of its own.
#pragma once

#include "bundle/size.h"
#include "collect/checkpoint.h"
#include "collect/watch.h"
#include "prepare/staging.h"

// Set the first four fields, which are borrowed, and zero the rest. Whatever is added to the record belongs
// to the setup's arena. The collector owns its samplers until collector_close.
typedef struct Collector {
    Record *record;
    Staging *staging;
    Checkpoint *checkpoint;
    Describe *describe;
    LIST(Sampler *) samplers;
    RecordSize size;
    // The process whose connection was lost, which ends the run; its `arm` is NULL if there is none.
    Process lost;
    bool has_waited;      // we have waited for calm at least once since the guest booted
    bool was_calm;        // at least one wait has ended in calm
    int timeouts;         // how many of the latest processes in a row have timed out
    bool was_disturbed;   // a round was discarded since the last wait
    bool rounds_are_over; // the rounds have ended early, since more would show nothing new
    bool is_full;         // a bundle could hold no more, so the last process was dropped
    bool cannot_certify;  // the speeds will be rough, whatever more waiting and retrying is done
} Collector;

// Runs `process`, an in/out parameter. The caller sets its id, kind, argv and env, and this fills in the
// rest, with strings that belong to `a`. For a trial, it first waits for calm, and also takes readings.
// `engine` is the engine whose program is run, or NULL for a probe or a scorer.
bool collector_run(Arena *a, Collector *c, const Engine *engine, const Arm *arm, Process *process,
                   Error *err);
// If the record has `host_apart`, this stops the VM before an arm on the host, and starts it before an arm in
// the guest. collector_run does this itself for the plan's own program.
bool collector_turn_to(Collector *c, const Arm *arm, Error *err);
// Copies the process into the record, if there is room. The checkpoint is not saved.
void collector_add(Collector *c, const Process *process);
// The id for the next untimed process of that kind, arm and label. It belongs to `a`.
const char *untimed_id(Arena *a, const Record *record, ProcessKind kind, const Arm *arm, const char *label);
// Makes a watch that reads the guest, the host and the machine `running`, which may be NULL. Its log belongs
// to `a`.
TrialWatch collector_watch(Arena *a, Collector *c, const RunMachine *running);
// Closes the samplers. It also records the process whose connection was lost, if there is one.
void collector_close(Collector *c);
// Runs an arm's work untimed. `process` must have its kind and group. `flag` is one more argument, or NULL.
bool run_outside_rounds(Arena *a, Collector *c, const Arm *arm, const char *flag, Process *process,
                        Error *err);
// Like run_outside_rounds, and also shows the step, records the process and saves the checkpoint.
bool collect_untimed(Collector *c, ProcessKind kind, const Arm *arm, Error *err);
