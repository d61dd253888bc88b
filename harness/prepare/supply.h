// Where the model, the shim and the build of a run come from. A real run fetches and copies them with
// real_supply. A dry run uses placeholder_supply instead, so the rest of the code need not tell the two
// apart. Returned values belong to the setup's arena.
#pragma once

#include "prepare/build.h"
#include "prepare/injection.h"

typedef struct {
    // `given`, if not NULL, is the user's own copy.
    bool (*model)(const Setup *setup, const ModelPin *pin, const char *given, Model *model, Error *err);
    bool (*shim)(const Setup *setup, const Os *os, ShimFiles *shim, Error *err);
    bool (*build)(const Setup *setup, const Machines *machines, const Arm *arm, Delivery *delivery,
                  Error *err);
} Supply;

extern const Supply real_supply;

// Writes the contents as the files of one folder on the machine, without pinning them. *first gets the first
// staged file.
bool stage_contents(const Setup *setup, const RunMachine *machine, Contents contents, File *first,
                    Error *err);
bool stage_bytes(const Setup *setup, const RunMachine *machine, const char *name, Bytes bytes, File *staged,
                 Error *err);
