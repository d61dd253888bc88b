// Finding the program that an arm runs, and what counts as part of it. `run`, `--dry-run` and
// `doctor` all choose by build_choose. Results belong to the arena.
#pragma once

#include "prepare/machines.h"
#include "prepare/setup.h"
#include "store/models.h"

// Where a driver's Python is looked for, on every machine.
#define DRIVER_ENVIRONMENT "~/.metalproof-python"

typedef struct {
    BuildSpec spec;
    const BuildPin *pin; // NULL if the plan names no build
    const char *path;    // of a llama.cpp build, or of the executable; a bare name is looked for in PATH
    bool is_ours;        // it is on this machine, and a remote one gets a copy
    bool is_release;     // it is the pin's release, which may still have to be downloaded
} BuildChoice;

// Contacts no machine. `machine` needs its system.
bool build_choose(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                  Error *err);
// The files of a llama.cpp build or an installed program, with the program first. They are not hashed yet.
bool build_list(Arena *a, const BuildSpec *spec, const Target *target, const char *path, Files *files,
                Error *err);
// Sets the build's program, folder and scorer from those files.
void build_locate_programs(Arena *a, const BuildSpec *spec, Files files, StagedBuild *build);
// Fails for a build of ours that is known not to work from a copy.
bool build_can_move(Arena *a, const RunMachine *machine, const char *program, Error *err);
bool build_cannot_move(const RunMachine *machine, const char *path, const char *why, Error *err);
// Fills in what the build's programs say with -h. Fails if the program does not start.
bool build_ask_help(Arena *a, const BuildSpec *spec, const RunMachine *machine, StagedBuild *build,
                    Error *err);
// The whole path of a chosen executable, on its machine. One of ours that is not there is copied, and
// refused if that machine lacks its libraries.
bool build_place_executable(const Setup *setup, const RunMachine *machine, const BuildChoice *choice,
                            const char **path, Error *err);
// The hashed files of an installed program, with the program first, and the version that it tells or NULL.
bool build_identify(const Setup *setup, const BuildSpec *spec, const RunMachine *machine, const char *path,
                    Files *files, const char **version, Error *err);
