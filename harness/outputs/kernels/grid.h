// Which kernels are tested, at which shapes. Returned values belong to the arena.
#pragma once

#include "engine/scorer.h"
#include "store/gguf.h"
#include "store/kernel_models.h"

// The kernel tests for the types of weight that the model holds, or for all types if `model` is NULL.
Grid grid_of_types(Arena *a, const GgufContents *model);

// The report's tables for the kernel tests of a model's attention. The first has tests that copy one of the
// plan's modes, and the second has tests at the depth of a checked context.
#define ATTENTION_TABLE "Attention"
#define CONTEXT_TABLE "Context"
// Adds a kernel test of attention for each head size that the model has, with the settings of `mode`.
void grid_add_attention(Arena *a, Grid *grid, const GgufContents *model, ScoreMode mode, const char *table);

// The pieces that grids are made of.
enum { GRID_CONTEXT = 128, USUAL_HEAD = 128 };
// Returns the batch size that makes llama.cpp use its kernels for that shape.
int grid_rows(BatchShape shape);
// The index of that size of attention head among kernel_head_sizes, or HEAD_SIZE_COUNT.
size_t grid_find_head(unsigned key, unsigned value);
// Adds a mode that runs one generated model, if there is such a model.
void grid_add_mode(Arena *a, GridCell *cell, ScoreMode mode, KernelModelKind kind, size_t index);
// Adds a cell for one type of weight at each batch shape. With `with_mixed`, each cell first tries a mixed
// model, which can clear many kernels in one run.
void grid_add_type(Arena *a, Grid *grid, size_t type, KernelModelKind kind, bool with_mixed);
