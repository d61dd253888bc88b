// Getting the model, the build and the shim onto each machine, and pinning them there.
#pragma once

#include "prepare/supply.h"

// What one machine has been given.
typedef struct {
    RunMachine *machine;
    Pairs files;      // where the model and the plan's other files are
    Pairs inputs;     // for a command: each place in its folder, and the file that is copied there
    bool is_laid_out; // the machine has that list
    StagedShim shim;
    Pairs probes;       // the folder of each probe model that scoring has needed
    StagedBuild server; // for a plan that measures none; it has no program until it is staged
    File scoring_text;  // it has no path until scoring needs it
} Placement;

// Arms on one machine share a build, unless one names its own.
typedef struct {
    const char *machine, *llama; // as in an Arm
    StagedBuild build;
} ArmBuild;

// A pin, with what it takes to hash it again at the end.
typedef struct {
    Pin pin;
    const RunMachine *machine;
    Files files;
    const char *build; // its program, to list it again in case a library was added; else NULL
    BuildSpec spec;    // of that build
} StagedPin;

// Set the first three fields, which are borrowed, and zero the rest. The rest belongs to the setup's arena.
typedef struct {
    const Setup *setup;
    Machines *machines;
    const Supply *supply;
    Model *models;  // in the order of plan_models; NULL until they are obtained
    ShimFiles shim; // the guest's, which is staged first; it has no files until then
    LIST(Placement *) placements;
    LIST(ArmBuild) builds;
    LIST(StagedPin) pins;
} Staging;

// Gets the plan's files onto this machine and checks them against the lock.
bool staging_obtain_models(Staging *staging, Error *err);
bool staging_place_shim(Staging *staging, RunMachine *machine, Error *err);
// Everything that the plan's arms need, on machines that are open.
bool staging_place_all(Staging *staging, Error *err);
// The server that would serve the plan's model in that arm, beside its build and pinned as "server".
bool staging_place_server(Staging *staging, const Arm *arm, Error *err);
// The most context that the plan's model allows, once it is obtained; MAX_CONTEXT if it does not say.
int staging_model_context(const Staging *staging);
// Generates one probe model, and puts it on the machine. *files then stand in for the plan's own.
bool staging_place_probe(Staging *staging, RunMachine *machine, const char *name, Pairs *files, Error *err);
// The hash that the server beside the guest's build would have; NULL if there is none.
const char *staging_server_digest(const Staging *staging);
// Sets the end of every pin.
bool staging_hash_again(Staging *staging, Error *err);

// Added, empty, if that machine has none yet.
Placement *placement_on(Staging *staging, RunMachine *machine);
// NULL until it is staged.
const StagedBuild *arm_build(const Staging *staging, const Arm *arm);
// The arm's own build if the plan measures a server, and else the one of staging_place_server.
const StagedBuild *arm_server(Staging *staging, const Arm *arm);
// The arm's own variables, and then those that inject the shim. They belong to `a`.
Strings arm_environment(Arena *a, Staging *staging, const Arm *arm);
// The same for a build's program, whose script may have to hand the injection on.
Strings program_environment(Arena *a, Staging *staging, const Arm *arm, const StagedBuild *build);
// The benchmark's command for one process, whose kind is set.
bool trial_command(Arena *a, Staging *staging, const Arm *arm, int group, Process *process, Error *err);
