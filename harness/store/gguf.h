// GGUF files: telling one, and making small llama models with seeded random weights. Those have the same
// bytes on every machine. Results belong to the arena.
#pragma once

#include "base/text.h"

// One of ggml's ways to store weights.
typedef struct {
    const char *name;
    unsigned id, weights, bytes; // the last two of one block
    unsigned scale_at;           // where in the block its scale lies
    double deviation;            // of the weights that random bytes give, in scales
    double offset;               // a second number after the scale, in scales; or 0
} GgufType;

enum { GGUF_TYPE_COUNT = 24, GGUF_RECENT_TYPES = 3 };
// The last GGUF_RECENT_TYPES are those that an older build or device may lack.
extern const GgufType gguf_types[GGUF_TYPE_COUNT];
const GgufType *gguf_type(const char *name);

// Types that the matrices take in turn.
typedef struct {
    const GgufType *at;
    size_t count;
} GgufTypes;

// Every model is 256 wide.
typedef struct {
    unsigned layers, feed_forward, heads, key_heads, head_size;
    unsigned experts;        // or 0
    GgufTypes dense, expert; // the dense types, and those of the experts' matrices
} GgufShape;

Bytes gguf_generate(Arena *a, const GgufShape *shape);
Bytes gguf_generate_rehearsal(Arena *a);
bool is_gguf(const char *path);
