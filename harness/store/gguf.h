// GGUF files: their types of weight, and what a model's header says. Returned values belong to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

// One of ggml's ways to store weights.
typedef struct {
    const char *name;
    // The number that ggml gives the type, and the number of weights and of bytes in one block.
    unsigned id, weights, bytes;
    unsigned scale_at; // the offset of the scale within a block
    // The standard deviation of the weights in a block of random bytes, as a multiple of the scale.
    double deviation;
    // Some types store a second F16 after the scale, which shifts the block's weights. This is the value that
    // we write there, as a multiple of the scale, or 0 if the type has none.
    double offset;
} GgufType;

// The types that Metal has kernels for, in the order in which llama.cpp added those kernels. The usual types
// come first, then the recent ones, and then the newest.
enum { GGUF_USUAL_TYPES = 21, GGUF_RECENT_TYPES = 3, GGUF_TYPE_COUNT = 26 };
extern const GgufType gguf_types[GGUF_TYPE_COUNT];
const GgufType *gguf_type(const char *name);

enum { GGUF_U32 = 4, GGUF_I32 = 5, GGUF_F32 = 6, GGUF_STRING = 8, GGUF_ARRAY = 9 };

// What a model's header says. Zero it before the first gguf_read.
typedef struct {
    Strings dense, experts; // the names of the types of its dense and its expert matrices, without repeats
    const char *other_type; // set to a name such as "type 40" if it uses a type that is not in gguf_types
    int context;            // the most tokens that it was trained on; 0 if it does not say
    // The sizes of an attention head's keys and values: [0] in layers with full attention, and [1] in layers
    // with a sliding window. A size is 0 if the model has no such layers.
    unsigned keys[2], values[2];
    // The bytes of 16-bit KV cache for each token of context, or 0. A model with a sliding window needs
    // fewer.
    double cache_per_token;
    bool embeds; // it turns text into vectors, and predicts no next token
} GgufContents;

bool is_gguf(const char *path);
// Reads the header of one file of a model, and merges it into *contents. Returns false if it can't be read.
bool gguf_read(Arena *a, const char *path, GgufContents *contents);
// Fails if the file's header says that it is an embedding model.
bool gguf_check_generates(Arena *a, const char *path, Error *err);
