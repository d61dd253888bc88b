// A build is the program that an arm runs. This module finds it, puts it on a machine, and hashes it. Each
// kind of build does that through its own hooks. The simplest kind, an executable that every machine already
// has, is defined here, and the engines define the others. `run`, `--dry-run` and `doctor` all choose the
// build with build_choose. Returned values belong to the setup's arena.
#pragma once

#include "engine/build.h"
#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"
#include "store/models.h"

typedef struct BuildKind BuildKind;

typedef struct {
    BuildSpec spec;      // its kind is never NULL
    const BuildPin *pin; // NULL if the plan names no build
    const char *path;    // the build's folder or its executable; a bare name is looked for in PATH
    bool is_ours;        // the build is on this machine, and is copied to any remote one
    bool is_release;     // it is the pin's release, which may still have to be downloaded
} BuildChoice;

// A build on its way to one machine.
typedef struct {
    const RunMachine *machine;
    BuildChoice choice;
    StagedBuild *build; // filled in on delivery
    Files files;        // hashed on delivery, with the program first
} Delivery;

// The hooks of one kind of build. The first three are required, and the others may be NULL.
struct BuildKind {
    // Puts the build on the machine if it is not there, and hashes it.
    bool (*deliver)(const Setup *setup, Delivery *delivery, Error *err);
    // For a dry run: predicts what `deliver` would fill in, using only what this machine, `here`, can tell.
    bool (*foresee)(const Setup *setup, const RunMachine *here, Delivery *delivery, Error *err);
    // For the preflight. The machine need not be open. `label` heads each piece of advice.
    bool (*inspect)(Preflight *p, const Setup *setup, const RunMachine *machine, const BuildChoice *choice,
                    const char *label, Error *err);
    // Sets choice->path for the arm, without contacting any machine. Without this hook, the path is the
    // program's name.
    bool (*choose)(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                   Error *err);
    // For the preflight: adds advice if the guest's build differs from the host's. `both` is indexed by
    // MachineRole.
    void (*compare)(Preflight *p, const Delivery both[MACHINE_OTHER]);
    // Returns the commands that install the build, if users must do that themselves.
    const char *(*install_commands)(const Setup *setup);
    // For a build of several files: lists them again at the end of a run, in case a library was added.
    bool (*list)(Arena *a, const BuildSpec *spec, const Target *target, const char *program, Files *files,
                 Error *err);
};

const BuildKind *build_kind(const Plan *plan);
// Decides which build the arm uses, without contacting any machine. machine->os must be set.
bool build_choose(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildSpec spec,
                  BuildChoice *choice, Error *err);

// The functions below make up the plainest kind of build. Other kinds reuse them.

// Sets *path to the absolute path of the chosen executable on `machine`. Fails if it is not there.
bool executable_find(const Setup *setup, const RunMachine *machine, const BuildChoice *choice,
                     const char **path, Error *err);
// Records the file at `path` as the delivery's program and only file, and hashes it.
bool executable_take(const Setup *setup, Delivery *delivery, const char *path, Error *err);
bool executable_foresee(const Setup *setup, const RunMachine *here, Delivery *delivery, Error *err);
bool executable_inspect(Preflight *p, const Setup *setup, const RunMachine *machine,
                        const BuildChoice *choice, const char *label, Error *err);
void executable_compare(Preflight *p, const Delivery both[MACHINE_OTHER]);
