// The `native` profile, which claims the chip's own Apple family and no more.
#pragma once

#include "prepare/injection.h"

// By the probe on `host`, if that is an open Mac with this chip, and else by the chip's name. `host`
// and `chip` may be NULL.
int native_family(Arena *a, const Cache *cache, RunMachine *host, const char *chip);
// Runs the probe, with these variables. Its text belongs to the arena.
bool run_probe(Arena *a, const RunMachine *machine, const StagedShim *shim, Strings env, int family,
               Supervised *probe, Error *err);
