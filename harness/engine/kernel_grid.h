// Which kernels are probed, at which shapes. Results belong to the arena.
#pragma once

#include "engine/scorer.h"
#include "store/gguf.h"

Grid grid_of_every_kernel(Arena *a);
// The probes of the types that a model holds, or with NULL of all types.
Grid grid_of_types(Arena *a, const GgufContents *model);
