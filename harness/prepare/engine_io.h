// The hooks of an engine that do I/O: on files, on the machines of a run, or around a process. They live in
// engines/NAME/io/, while the hooks that do no I/O are declared in engine/engine.h. Any hook may be NULL.
// They are listed in the order in which a run calls them.
#pragma once

#include "engine/engine.h"
#include "prepare/advice.h"
#include "prepare/staging.h"
#include "remote/supervised.h"

struct Collector;

typedef struct EngineIo {
    // Returns the likely name of the plan that the engine would make from what the user typed, or NULL if it
    // can't make one. It must not read the model, since even a run that fails at once needs a name. `what` is
    // NULL for a command.
    const char *(*name_for_input)(Arena *a, const Request *request, const char *what, Strings words);
    // Makes a plan from what the user typed, and stores it in the setup.
    bool (*make_plan)(Setup *setup, const char *what, Strings words, Error *err);
    // Completes any plan of this engine, once the options are applied. `words` are what the user typed after
    // "--", following the plan or model. Without this hook, such words are refused.
    bool (*finish_plan)(Setup *setup, Strings words, Error *err);

    // Adds advice about the plan.
    void (*preflight)(Preflight *p, const Setup *setup);

    // Returns the path by which the program will find one of the plan's files. `files` are that file's copies
    // on the machine. Without this hook, the program reads those copies directly.
    const char *(*stage_file)(Arena *a, const Plan *plan, Holdings *held, const char *key, const Model *model,
                              Files files);
    // Puts on the machine any other files that the build needs.
    bool (*stage_beside_build)(const Staging *staging, const RunMachine *machine, StagedBuild *build,
                               Error *err);

    // Does an untimed warm-up run in the arm, before the arm's first process of this `kind`, such as a trial.
    bool (*warm_up)(struct Collector *c, const Arm *arm, ProcessKind kind, Error *err);
    // These are called before and after each process of the plan's own program. The first may change `spec`,
    // which says how the process is started.
    bool (*before_process)(Arena *a, Staging *staging, const Arm *arm, const Process *process,
                           SupervisedSpec *spec, Error *err);
    bool (*after_process)(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended,
                          Process *process, Error *err);
    // Called once everything is collected.
    void (*after_run)(Record *record);
} EngineIo;

// Returns the engine's I/O hooks. An engine that has none gets a struct whose hooks are all NULL.
static inline const EngineIo *io_of(const Engine *engine) {
    static const EngineIo none;
    return engine->io ? engine->io : &none;
}
