// The generated models of `run kernels`. Results belong to the arena.
//
// A model of one dense type has no other type in it. Any other model needs some type to carry the rest of its
// matrices, so each comes twice, with two carriers. A fault in one carrier then spares the other model.
#pragma once

#include "store/gguf.h"

typedef enum { MODEL_MIXED, MODEL_DENSE, MODEL_EXPERTS, MODEL_HEAD } KernelModelKind;

enum { HEAD_SIZE_COUNT = 6, CARRIER_COUNT = 2 };
extern const unsigned kernel_head_sizes[HEAD_SIZE_COUNT];

// `index` is into gguf_types, or for MODEL_HEAD into the head sizes. For MODEL_MIXED, names
// the mixed model that holds that type.
const char *kernel_model_name(Arena *a, KernelModelKind kind, size_t index, size_t carrier);
// No bytes if no model has that name.
Bytes kernel_model_generate(Arena *a, const char *name);
