// Getting the model, the build and the shim onto each machine, and pinning them there.
#pragma once

#include "prepare/supply.h"

// The files that have been staged on one machine.
typedef struct {
    RunMachine *machine;
    Pairs files; // where the model and the plan's other files are
    StagedShim shim;
    Pairs extras;  // the path of each file that was staged for an output check, by name
    void *engines; // private state of the engine's hooks
} Holdings;

// A staged build, and the arms that it is for. Arms on one machine share a build, unless an arm names its
// own.
typedef struct {
    const char *what;            // "build", or the name of a second program's pin
    const char *machine, *llama; // as in an Arm
    StagedBuild build;
} ArmBuild;

// A pin, with the machine and the files that are needed to hash it again at the end of the run.
typedef struct {
    Pin pin;
    const RunMachine *machine;
    Files files;
    const char *program; // the program's path if the pin is a build's; else NULL
    BuildSpec spec;      // set only if the pin is a build's
} StagedPin;

// Set the first three fields, which are borrowed, and zero the rest. What staging fills in belongs to the
// setup's arena.
typedef struct {
    const Setup *setup;
    Machines *machines;
    const Supply *supply;
    Model *models;  // in the order of plan_models; NULL until they are obtained
    ShimFiles shim; // the guest's, if there is a guest; it has no files until it is staged
    LIST(Holdings *) holdings;
    LIST(ArmBuild) builds;
    LIST(StagedPin) pins;
} Staging;

// Gets the plan's files onto this machine and checks them against the lock.
bool staging_obtain_models(Staging *staging, Error *err);
bool stage_shim(Staging *staging, RunMachine *machine, Error *err);
// Stages the models, the shim and the build that one arm needs. Call staging_obtain_models first.
bool stage_arm(Staging *staging, const Arm *arm, Error *err);
// Obtains the models, and stages every arm of the plan. The machines must be open.
bool stage_all(Staging *staging, Error *err);
// Pins a build that was delivered for that arm, and registers it under the name `what` for staged_build.
void staging_add_build(Staging *staging, const Arm *arm, const char *what, Pin pin, const Delivery *delivery);
// Hashes every pin's files again at the end of the run, and sets the pin's `end` and `changed`.
bool staging_hash_again(Staging *staging, Error *err);

// Returns the machine's holdings, creating empty ones if it has none yet.
Holdings *holdings_of(Staging *staging, RunMachine *machine);
// Returns the arm's build, or NULL if that is not staged yet.
const StagedBuild *arm_build(const Staging *staging, const Arm *arm);
// Like arm_build, for the build that staging_add_build registered as `what`.
const StagedBuild *staged_build(const Staging *staging, const Arm *arm, const char *what);
// The arm's own variables, and then those that inject the shim. They belong to `a`.
Strings arm_environment(Arena *a, Staging *staging, const Arm *arm);
// Like arm_environment, for running a build's program. If a script starts the program, the injection is
// wrapped in INJECTION_FOR_CHILD, so that the script does not load the shim.
Strings program_environment(Arena *a, Staging *staging, const Arm *arm, const StagedBuild *build);
// Sets the process's group, variables and arguments for running the benchmark. process->kind must be set.
bool trial_command(Arena *a, Staging *staging, const Arm *arm, int group, Process *process, Error *err);
