// A way to check that the unlocked guest's output is right, such as comparing saved logits. Each is a folder
// under outputs/. The check `correct` runs each one that applies, and the collector asks each one what
// evidence it still needs.
//
// These hooks are pure, and those that do I/O are in collect/pending.h. All but `applies` may be NULL.
#pragma once

#include "engine/expected_args.h"
#include "judge/judgement.h"

// When the collector asks for pending steps, in the order of a run.
typedef enum {
    BEFORE_ROUNDS,
    BEFORE_HOST_TRIALS, // these come first of all if the host runs apart from the guest
    AFTER_ROUNDS,       // after the guest's rounds
    AT_THE_END,
} Moment;

typedef struct OutputCheck {
    const struct OutputIo *io;
    bool (*applies)(const Plan *plan);

    // Reports doubts and failures to `c`. `passed` is the finding that earlier output checks would report if
    // `correct` passes, or NULL. Returns that finding with this check's evidence added.
    const Finding *(*check)(Judgement *j, CheckResult *c, const Finding *passed);
    bool is_judged_first; // the other output checks depend on what this one finds
    // Returns the steps that this output check needs at that moment, to get evidence that the record lacks.
    // They belong to the arena.
    Steps (*pending)(Arena *a, const Record *record, Moment moment);

    // The kinds of process that it runs, with a bit for each ProcessKind. The hooks below are about those
    // processes.
    unsigned kinds;
    void (*read)(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
    // Sets *expected to the arguments that the process may have. Returns false if the record does not say.
    bool (*expected_args)(const Judgement *j, const Process *process, ExpectedArgs *expected);
    // The name of the pin that this arm needs for a second program, or NULL.
    const char *(*extra_pin)(const Record *record, const Arm *arm);
    // Whether the process only tried something that is allowed to fail, such as a context that may not fit in
    // memory. Its failure is then not the shim's fault.
    bool (*was_only_a_try)(const Judgement *j, const ParsedProcess *seen);
} OutputCheck;

// Defined by outputs/table.c, and ends with NULL.
extern const OutputCheck *const output_checks[];

// The output check that runs processes of that kind, or NULL.
const OutputCheck *output_check_for(ProcessKind kind);
// Whether any output check's was_only_a_try hook returns true for the process.
bool was_only_a_try(const Judgement *j, const ParsedProcess *seen);

// Those of a judgement's pending steps that `check` asked for.
Steps steps_of(const Judgement *j, const OutputCheck *check);
