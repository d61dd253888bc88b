// Fitting a plan to its machines: the settings that can only be chosen once their chips and cores are known.
#pragma once

#include "prepare/injection.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// The number of threads for a plan that names none, which is the core count of the smaller machine. It is 0
// where guest and host would choose the same number by themselves.
int common_threads(const Machines *machines);
// Lowers the plan's threads to the number of cores, if the plan allows that. It also sets the GPU family of a
// native shim profile, and adjusts the samples to the chip.
bool fit_plan(const Setup *setup, const Machines *machines, Error *err);

// The chip's own Apple GPU family. If `host` is an open Mac with this chip, the probe is run there. Otherwise
// the family is looked up by the chip's name. `host` and `chip` may be NULL.
int native_family(Arena *a, const Cache *cache, RunMachine *host, const char *chip);
// Runs the probe, with these variables. Its text belongs to the arena.
bool run_probe(Arena *a, const RunMachine *machine, const StagedShim *shim, Strings env, int family,
               Supervised *probe, Error *err);
