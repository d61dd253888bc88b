// Finding the shim and the probe, putting them on a machine, and making the variables that inject the shim.
// Returned values belong to the arena.
#pragma once

#include "prepare/machines.h"
#include "store/models.h"

// The shim and the probe for one operating system, as files on this machine.
typedef struct {
    Files files;     // the shim, the probe, and any library that they need, each with its hash
    Bytes library;   // the shim's bytes
    Contents source; // empty unless the shim is our own
    const ShimDialect *dialect;
} ShimFiles;

// The same files after staging, with their paths on the machine that runs them.
typedef struct {
    Files files;
    const char *library, *probe; // NULL until it is staged
    const ShimDialect *dialect;
    const Os *os;
} StagedShim;

// Finds and hashes the shim and the probe for `os`. `given` is the path of the user's own shim, or NULL.
bool shim_find(Arena *a, const Cache *cache, const char *given, const Os *os, ShimFiles *shim, Error *err);
// For a dry run before the shim is built: returns the files' names, with placeholder paths and no hashes.
ShimFiles shim_foresee(Arena *a, const Os *os);
bool shim_stage(Arena *a, const Cache *cache, const ShimFiles *shim, RunMachine *machine, StagedShim *staged,
                Error *err);
// Returns the variables that inject and configure the shim. With `children`, the processes that the program
// starts get the shim too.
Pairs shim_variables(Arena *a, const StagedShim *shim, const ShimProfile *profile, bool children);
