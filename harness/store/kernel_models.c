#include "store/kernel_models.h"

enum { USUAL_TYPES = GGUF_TYPE_COUNT - GGUF_RECENT_TYPES, EXPERT_MATRICES_IN_A_LAYER = 3 };

const unsigned kernel_head_sizes[HEAD_SIZE_COUNT] = {64, 80, 96, 128, 256, 512};
static const char *const carriers[CARRIER_COUNT] = {"Q4_0", "Q5_0"};

const char *kernel_model_name(Arena *a, KernelModelKind kind, size_t index, size_t carrier) {
    if (kind == MODEL_MIXED)
        return index < USUAL_TYPES ? "mixed.gguf" : "mixed-recent.gguf";
    if (kind == MODEL_DENSE)
        return format(a, "%s.gguf", gguf_types[index].name);
    if (kind == MODEL_EXPERTS)
        return format(a, "%s-experts-on-%s.gguf", gguf_types[index].name, carriers[carrier]);
    return format(a, "head-%u-on-%s.gguf", kernel_head_sizes[index], carriers[carrier]);
}

static GgufShape shape_of(KernelModelKind kind, size_t index, size_t carrier) {
    GgufShape shape = {.layers = 1, .feed_forward = 256, .heads = 4, .key_heads = 2, .head_size = 64};
    GgufTypes one = {&gguf_types[index], 1};
    if (kind == MODEL_MIXED) {
        shape.dense = index < USUAL_TYPES ? (GgufTypes){gguf_types, USUAL_TYPES}
                                          : (GgufTypes){gguf_types + USUAL_TYPES, GGUF_RECENT_TYPES};
        shape.expert = shape.dense;
        shape.experts = 4;
        // llama.cpp computes its last layer only for the scored rows, so a spare layer comes last.
        shape.layers = (unsigned)shape.dense.count / EXPERT_MATRICES_IN_A_LAYER + 1;
    } else if (kind == MODEL_DENSE) {
        shape.dense = one;
    } else {
        shape.dense = (GgufTypes){gguf_type(carriers[carrier]), 1};
        shape.feed_forward = 64;
    }
    if (kind == MODEL_EXPERTS) {
        shape.expert = one;
        shape.experts = 4;
    } else if (kind == MODEL_HEAD) {
        shape.heads = 2;
        shape.key_heads = 1;
        shape.head_size = kernel_head_sizes[index];
    }
    return shape;
}

Bytes kernel_model_generate(Arena *a, const char *name) {
    for (KernelModelKind kind = MODEL_MIXED; kind <= MODEL_HEAD; kind++)
        for (size_t index = 0; index < (kind == MODEL_HEAD ? HEAD_SIZE_COUNT : GGUF_TYPE_COUNT); index++)
            for (size_t carrier = 0; carrier < CARRIER_COUNT; carrier++)
                if (equal(name, kernel_model_name(a, kind, index, carrier))) {
                    GgufShape shape = shape_of(kind, index, carrier);
                    return gguf_generate(a, &shape);
                }
    return bytes_of("");
}
