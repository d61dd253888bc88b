// GGUF files: their types of weight, and what a model's header says. Results belong to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

// One of ggml's ways to store weights.
typedef struct {
    const char *name;
    unsigned id, weights, bytes; // the last two of one block
    unsigned scale_at;           // where in the block its scale lies
    double deviation;            // of the weights that random bytes give, in scales
    double offset;               // a second number after the scale, in scales; or 0
} GgufType;

// The types that Metal has kernels for, in the order in which llama.cpp gained those.
enum { GGUF_USUAL_TYPES = 21, GGUF_RECENT_TYPES = 3, GGUF_TYPE_COUNT = 26 };
extern const GgufType gguf_types[GGUF_TYPE_COUNT];
const GgufType *gguf_type(const char *name);

enum { GGUF_U32 = 4, GGUF_I32 = 5, GGUF_F32 = 6, GGUF_STRING = 8, GGUF_ARRAY = 9 };

// Start with zeroes.
typedef struct {
    Strings dense, experts; // the types of its matrices, each once
    const char *other_type; // such as "type 40", if it has one that is not among ours
    int context;            // the most tokens that it was trained on; 0 if it does not say
    // The sizes of an attention head, in its full layers and in those with a sliding window; 0 where it has
    // none.
    unsigned keys[2], values[2];
    bool embeds; // it turns text into vectors, and predicts no next token
} GgufContents;

bool is_gguf(const char *path);
// Adds what one file of a model holds. False if its header can't be read.
bool gguf_read(Arena *a, const char *path, GgufContents *contents);
// Fails if its header says that it is an embedding model.
bool gguf_check_generates(Arena *a, const char *path, Error *err);
