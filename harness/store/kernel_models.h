// The models that are generated: those that test kernels, and the rehearsal's. Results belong to the arena.
//
// In a probe, each logit is one row of one product, or comes of one attention. So nothing hides a fault, and
// nothing magnifies rounding. The rest of a probe is F16. A mixed model holds many kernels at once.
#pragma once

#include "store/gguf.h"

typedef enum {
    MIXED_TYPES,
    DENSE_TEST,
    EXPERT_TEST,
    SHORT_ROW_TEST,
    MIXED_ATTENTION,
    ATTENTION_TEST,
    KERNEL_MODEL_KINDS
} KernelModelKind;

typedef struct {
    unsigned key, value;
} HeadSize;

enum { HEAD_SIZE_COUNT = 17 };
extern const HeadSize kernel_head_sizes[HEAD_SIZE_COUNT];

// `index` is into the head sizes for attention, and else into gguf_types. NULL if there is no such model.
const char *kernel_model_name(Arena *a, KernelModelKind kind, size_t index);
// No bytes if no model has that name.
Bytes kernel_model_generate(Arena *a, const char *name);
Bytes rehearsal_model_generate(Arena *a);
