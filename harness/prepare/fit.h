// What a plan leaves to be settled by the machines that it meets.
#pragma once

#include "prepare/injection.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// The cores of the smaller machine, for a plan that names no number of threads. 0 where guest and
// host would choose alike by themselves.
int common_threads(const Machines *machines);
// Lowers the plan's threads to the cores that there are, if it allows that, and gives a native
// profile its family.
bool fit_plan(const Setup *setup, const Machines *machines, Error *err);

// By the probe on `host`, if that is an open Mac with this chip, and else by the chip's name. `host`
// and `chip` may be NULL.
int native_family(Arena *a, const Cache *cache, RunMachine *host, const char *chip);
// Runs the probe, with these variables. Its text belongs to the arena.
bool run_probe(Arena *a, const RunMachine *machine, const StagedShim *shim, Strings env, int family,
               Supervised *probe, Error *err);
