// Getting the model, the build and the shim onto each machine, and pinning them there.
#pragma once

#include "prepare/supply.h"

// What one machine has been given.
typedef struct {
    RunMachine *machine;
    Pairs files; // where the model and the plan's other files are
    StagedShim shim;
    Pairs extras;  // where each file is that an output check has needed, by its name
    void *engines; // for the engine's hooks to keep what they need
} Holdings;

// Arms on one machine share a build, unless one names its own.
typedef struct {
    const char *what;            // "build", or the name of a second program's pin
    const char *machine, *llama; // as in an Arm
    StagedBuild build;
} ArmBuild;

// A pin, with what it takes to hash it again at the end.
typedef struct {
    Pin pin;
    const RunMachine *machine;
    Files files;
    const char *program; // of a build; else NULL
    BuildSpec spec;      // of that build
} StagedPin;

// Set the first three fields, which are borrowed, and zero the rest. The rest belongs to the setup's arena.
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
// Everything that one arm needs. The models must have been obtained.
bool stage_arm(Staging *staging, const Arm *arm, Error *err);
// Everything that the plan's arms need, on machines that are open.
bool stage_all(Staging *staging, Error *err);
// Pins a build that was delivered for that arm, and makes it known as `what`.
void staging_add_build(Staging *staging, const Arm *arm, const char *what, Pin pin, const Delivery *delivery);
// Sets the end of every pin.
bool staging_hash_again(Staging *staging, Error *err);

// Added, empty, if that machine has none yet.
Holdings *holdings_of(Staging *staging, RunMachine *machine);
// NULL until it is staged.
const StagedBuild *arm_build(const Staging *staging, const Arm *arm);
// The same for a build that staging_add_build was given.
const StagedBuild *staged_build(const Staging *staging, const Arm *arm, const char *what);
// The arm's own variables, and then those that inject the shim. They belong to `a`.
Strings arm_environment(Arena *a, Staging *staging, const Arm *arm);
// The same for a build's program, whose script may have to hand the injection on.
Strings program_environment(Arena *a, Staging *staging, const Arm *arm, const StagedBuild *build);
// The benchmark's command for one process, whose kind is set.
bool trial_command(Arena *a, Staging *staging, const Arm *arm, int group, Process *process, Error *err);
