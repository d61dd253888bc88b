// Fitting a plan to its machines: the settings that can only be chosen once their chips and cores are known.
#pragma once

#include "prepare/injection.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Returns the thread count for a plan that names none: the smaller of the guest's and the host's core counts.
// Returns 0, which leaves the choice to the program, if the run lacks either machine or both are this one.
int common_threads(const Machines *machines);
// Lowers the plan's threads to the number of cores, if the plan allows that. It also sets the GPU family of a
// native shim profile, and adjusts the samples to the chip.
bool fit_plan(const Setup *setup, const Machines *machines, Error *err);

// The chip's own Apple GPU family. If `host` is an open Mac with this chip, the probe is run there. Otherwise
// the family is looked up by the chip's name. `host` and `chip` may be NULL.
int native_family(Arena *a, const Cache *cache, RunMachine *host, const char *chip);
// Runs the probe on `machine` with the variables `env`. The probe's output belongs to the arena.
bool run_probe(Arena *a, const RunMachine *machine, const StagedShim *shim, Strings env, int family,
               Supervised *probe, Error *err);
