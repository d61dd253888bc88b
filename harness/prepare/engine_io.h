// The hooks of an engine that do I/O: on files, on the machines of a run, or around a process. They live in
// engines/NAME/io/, and the pure ones are in engine/engine.h. Any may be NULL. They are listed in the order
// in which a run calls them.
#pragma once

#include "engine/engine.h"
#include "prepare/advice.h"
#include "prepare/staging.h"
#include "remote/supervised.h"

struct Collector;

typedef struct EngineIo {
    // If the engine can make a plan of what the user typed, this gives that plan's likely name; else NULL. It
    // reads no model, since a run that fails at once needs a name too. `what` is NULL for a command.
    const char *(*name_for_input)(Arena *a, const Request *request, const char *what, Strings words);
    // Makes that plan, as the setup's.
    bool (*make_plan)(Setup *setup, const char *what, Strings words, Error *err);
    // Completes any plan of this engine, once the options are applied. `words` followed the plan or model
    // after
    // "--". Without this hook, such words are refused.
    bool (*finish_plan)(Setup *setup, Strings words, Error *err);

    // Adds advice about the plan.
    void (*preflight)(Preflight *p, const Setup *setup);

    // Says by which path the program will find one of the plan's files, whose copies on the machine are
    // `files`. Without this hook, the program reads those copies themselves.
    const char *(*stage_file)(Arena *a, const Plan *plan, MachineStock *stock, const char *key,
                              const Model *model, Files files);
    // Puts on the machine whatever must lie beside a build.
    bool (*stage_beside_build)(const Staging *staging, const RunMachine *machine, StagedBuild *build,
                               Error *err);

    // An untimed first run in that arm, before its trials or before its runs of another `kind`.
    bool (*warm_up)(struct Collector *c, const Arm *arm, ProcessKind kind, Error *err);
    // Around each process of the plan's own program. The first may change how the process is started.
    bool (*before_process)(Arena *a, Staging *staging, const Arm *arm, const Process *process,
                           SupervisedSpec *spec, Error *err);
    bool (*after_process)(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended,
                          Process *process, Error *err);
    // Once everything is collected.
    void (*after_run)(Record *record);
} EngineIo;

// The engine's hooks, or none. Never NULL.
static inline const EngineIo *io_of(const Engine *engine) {
    static const EngineIo none;
    return engine->io ? engine->io : &none;
}
