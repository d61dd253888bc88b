// Writes small GGUF models whose tokens are bytes. The files are identical on every machine. Everything
// belongs to the arena.
#pragma once

#include "store/gguf.h"

#include <stdint.h>

enum { GGUF_VOCABULARY = 3 + 256 };

typedef struct {
    Buffer metadata, table, data;
    uint64_t keys, tensors, random;
    const char *architecture;
    // The scale of every block; if 0, it is chosen to give a matrix's weights a deviation of 1 /
    // sqrt(columns).
    double scale;
} GgufWriter;

typedef struct {
    unsigned columns, rows;
    unsigned matrices; // the third dimension, with one matrix for each expert or head; 0 for a single matrix
} GgufShape;

// `room` is the number of bytes to reserve for the weights. Growing that buffer step by step would triple the
// peak memory.
GgufWriter gguf_begin(Arena *a, const char *architecture, const char *name, size_t room);
// Adds a metadata number. `key` is given without the architecture's prefix, which this adds.
void gguf_put(GgufWriter *w, const char *key, unsigned value);
// The next seeded random number, from -127 to 127.
int gguf_random_weight(GgufWriter *w);

// A tensor's `name` is given without ".weight".
void gguf_add_norm(GgufWriter *w, const char *name, unsigned size);
void gguf_add_random(GgufWriter *w, const char *name, const GgufType *type, GgufShape shape);
// Adds an F16 tensor whose values come from the function `weight`. If that is NULL, they are all 0.
void gguf_add_halves(GgufWriter *w, const char *name, GgufShape shape,
                     double (*weight)(unsigned row, unsigned column));
// Adds a Q8_0 tensor of these integers, with the same scale in every block.
void gguf_add_integers(GgufWriter *w, const char *name, GgufShape shape, const signed char *weights,
                       double scale);
Bytes gguf_finish(GgufWriter *w);
