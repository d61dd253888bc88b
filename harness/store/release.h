// Getting an official llama.cpp release onto this machine. Paths belong to the arena.
#pragma once

#include "plan/lock.h"
#include "store/cache.h"

// Where the pinned release is, or would be after release_obtain.
const char *release_folder(Arena *a, const Cache *cache, const BuildPin *pin);
bool release_obtain(Arena *a, const Cache *cache, const BuildPin *pin, Error *err);
// Makes a pin, with no hashes, for the official release `tag`, which is bNNNN, a version such as v0.7.0, or
// "latest". The pin is for the macOS build, unless `for_this_machine` is set and this machine runs Linux.
bool release_pin(Arena *a, const Cache *cache, const char *tag, bool for_this_machine, BuildPin *pin,
                 Error *err);
