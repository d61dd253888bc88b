// Listing the files of a build that holds llama.cpp. Results belong to the arena.
#pragma once

#include "prepare/build.h"
#include "store/models.h"

// `step` is one of build.sh's. The program comes first, and nothing is hashed yet.
bool llama_list_files(Arena *a, const char *step, const BuildSpec *spec, const Target *target,
                      const char *path, Files *files, Error *err);
// The hashed files of the build at `path` on a machine, or on this one if that is NULL.
bool llama_list_and_hash(const Setup *setup, const BuildSpec *spec, const RunMachine *machine,
                         const char *path, Files *files, Error *err);
