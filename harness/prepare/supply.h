// Where the model, the shim and the build of a run come from. A run fetches and copies them. A dry run has
// placeholders instead, and the two are chosen between once. Results belong to the setup's arena.
#pragma once

#include "prepare/build.h"
#include "prepare/injection.h"

// A build on its way to one machine. Set `machine` and `build`; the supply fills in the rest.
typedef struct {
    const RunMachine *machine;
    BuildChoice choice;
    StagedBuild *build;
    Files files; // the program comes first
} Delivery;

typedef struct {
    // `given`, if not NULL, is the user's own copy.
    bool (*model)(const Setup *setup, const ModelPin *pin, const char *given, Model *model, Error *err);
    bool (*shim)(const Setup *setup, const Os *os, ShimFiles *shim, Error *err);
    bool (*build)(const Setup *setup, const Machines *machines, const Arm *arm, Delivery *delivery,
                  Error *err);
} Supply;

extern const Supply real_supply;

// Delivers a llama.cpp build that has been chosen already.
bool deliver_llama(const Setup *setup, Delivery *delivery, Error *err);
// Makes the executable at `path` the build's program. A driver's program is our script, which that runs.
bool deliver_program(const Setup *setup, Delivery *delivery, const char *path, Error *err);
// The hashed files of the build at `path` on a machine, or on this one if that is NULL.
bool list_and_hash(const Setup *setup, const BuildSpec *spec, const RunMachine *machine, const char *path,
                   Files *files, Error *err);
// Puts the contents on a machine, as the files of one folder, and pins nothing. *first is the first of them.
bool stage_contents(const Setup *setup, const RunMachine *machine, Contents contents, File *first,
                    Error *err);
bool stage_bytes(const Setup *setup, const RunMachine *machine, const char *name, Bytes bytes, File *staged,
                 Error *err);
