// Writes small GGUF models whose tokens are bytes. They have the same bytes on every machine. Everything
// belongs to the arena.
#pragma once

#include "store/gguf.h"

#include <stdint.h>

enum { GGUF_VOCABULARY = 3 + 256 };

typedef struct {
    Buffer metadata, table, data;
    uint64_t keys, tensors, random;
    const char *architecture;
    double scale; // of every block; with 0, a matrix's weights have a deviation of 1 / sqrt(columns)
} GgufWriter;

typedef struct {
    unsigned columns, rows;
    unsigned matrices; // one for each expert or head; or 0
} GgufShape;

// `room` is about the size of the weights, since regrowing megabytes would triple the peak memory.
GgufWriter gguf_begin(Arena *a, const char *architecture, const char *name, size_t room);
// `key` is one of the architecture's own, without that prefix.
void gguf_put(GgufWriter *w, const char *key, unsigned value);
// From -127 to 127.
int gguf_random_weight(GgufWriter *w);

// A tensor's `name` is given without ".weight".
void gguf_add_norm(GgufWriter *w, const char *name, unsigned size);
void gguf_add_random(GgufWriter *w, const char *name, const GgufType *type, GgufShape shape);
// As F16. With NULL, every weight is 0.
void gguf_add_halves(GgufWriter *w, const char *name, GgufShape shape,
                     double (*weight)(unsigned row, unsigned column));
// As Q8_0, with one scale for all.
void gguf_add_integers(GgufWriter *w, const char *name, GgufShape shape, const signed char *weights,
                       double scale);
Bytes gguf_finish(GgufWriter *w);
