// Listing the files of a build that holds llama.cpp. Returned values belong to the arena.
#pragma once

#include "prepare/build.h"
#include "store/models.h"

// Lists a build's files with build.sh, whose command is `step`: "build" or "installed". The program comes
// first in the list, and nothing is hashed yet.
bool llama_list_files(Arena *a, const char *step, const BuildSpec *spec, const Target *target,
                      const char *path, Files *files, Error *err);
// Lists and hashes the files of the build at `path` on `machine`, or on this machine if `machine` is NULL.
bool llama_list_and_hash(const Setup *setup, const BuildSpec *spec, const RunMachine *machine,
                         const char *path, Files *files, Error *err);
