// Which kernels are probed, at which shapes. Results belong to the arena.
#pragma once

#include "engine/scorer.h"
#include "store/gguf.h"

Grid grid_of_every_kernel(Arena *a);
// The probes of the types that a model holds, or with NULL of all types.
Grid grid_of_types(Arena *a, const GgufContents *model);

// The tables of the probes of a model's attention: as in one of its modes, and at the depth of a context.
#define ATTENTION_TABLE "Attention"
#define CONTEXT_TABLE "Context"
// Adds a probe that computes as `mode` does, for each size of head that the model has.
void grid_add_attention(Arena *a, Grid *grid, const GgufContents *model, ScoreMode mode, const char *table);
