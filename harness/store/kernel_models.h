// The generated models: the kernel tests, the mixed models, and the rehearsal's model. Returned values belong
// to the arena.
//
// In a kernel test, each logit comes straight from one row of one matrix product, or from one attention
// operation. So no later step can hide a fault or magnify rounding. A kernel test's other weights are F16. A
// mixed model exercises many kernels at once.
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

// The model's file name, or NULL if there is no such model. `index` is into kernel_head_sizes for the two
// attention kinds, and into gguf_types for the others.
const char *kernel_model_name(Arena *a, KernelModelKind kind, size_t index);
// Generates the model that has that file name. The result is empty if there is none.
Bytes kernel_model_generate(Arena *a, const char *name);
Bytes rehearsal_model_generate(Arena *a);
