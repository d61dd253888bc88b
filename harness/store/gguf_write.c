// A block is random bytes with a fixed scale, so no quantiser is needed. Only exact and correctly rounded
// arithmetic is used, so that the pinned hashes hold on every processor.
#include "store/gguf_write.h"

#include <math.h>
#include <string.h>

enum { ALIGNMENT = 32, FILE_MOSTLY_Q8_0 = 7, LARGEST_BLOCK = 256, Q8_BLOCK = 32 };
enum { TYPE_F32 = 0, TYPE_F16 = 1, TYPE_Q8_0 = 8, TYPE_IQ1_M = 29, TYPE_BF16 = 30, TYPE_MXFP4 = 39 };
enum { TOKEN_UNKNOWN = 2, TOKEN_CONTROL = 3, TOKEN_BYTE = 6 };
enum { F32_ONE = 0x3F800000, F32_EPSILON = 0x3727C5AC };

static void add_integer(Buffer *b, uint64_t value, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
    buffer_add_bytes(b, bytes, size);
}

static void add_string(Buffer *b, const char *text) {
    add_integer(b, strlen(text), 8);
    buffer_add(b, text);
}

static Buffer *add_key(GgufWriter *w, const char *key, uint32_t type) {
    w->keys++;
    add_string(&w->metadata, key);
    add_integer(&w->metadata, type, 4);
    return &w->metadata;
}

GgufWriter gguf_begin(Arena *a, const char *architecture, const char *name, size_t room) {
    GgufWriter w = {.metadata.arena = a,
                    .table.arena = a,
                    .data = {a, NEW(a, char, room), 0, room},
                    .random = 1009,
                    .architecture = architecture};
    add_string(add_key(&w, "general.architecture", GGUF_STRING), architecture);
    add_string(add_key(&w, "general.name", GGUF_STRING), name);
    add_integer(add_key(&w, "general.file_type", GGUF_U32), FILE_MOSTLY_Q8_0, 4);
    return w;
}

void gguf_put(GgufWriter *w, const char *key, unsigned value) {
    add_integer(add_key(w, format(w->table.arena, "%s.%s", w->architecture, key), GGUF_U32), value, 4);
}

static void align(Buffer *b) {
    while (b->size % ALIGNMENT)
        add_integer(b, 0, 1);
}

static unsigned next_random(GgufWriter *w) {
    w->random = w->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(w->random >> 33);
}

int gguf_random_weight(GgufWriter *w) {
    return (int)(next_random(w) % 255) - 127;
}

// Converts a value to the bits of an F16. The value must be well inside F16's range.
static unsigned half_bits(double value) {
    int exponent;
    frexp(value, &exponent);
    exponent = value == 0 || exponent < -13 ? -13 : exponent;
    // A normal number's leading bit carries into the exponent's field.
    unsigned bits = ((unsigned)(exponent + 13) << 10) + (unsigned)lrint(ldexp(fabs(value), 11 - exponent));
    return value < 0 ? bits | 0x8000 : bits;
}

static void add_plain_weight(GgufWriter *w, const GgufType *type, double scale) {
    float value = (float)(scale * gguf_random_weight(w));
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    add_integer(&w->data,
                type->id == TYPE_F32    ? bits
                : type->id == TYPE_BF16 ? bits >> 16
                                        : half_bits(value),
                type->bytes);
}

static void put_half(unsigned char *at, unsigned bits) {
    at[0] = (unsigned char)bits;
    at[1] = (unsigned char)(bits >> 8);
}

static void add_block(GgufWriter *w, const GgufType *type, double scale) {
    unsigned char block[LARGEST_BLOCK] = {0}, *at = block + type->scale_at;
    bool is_q8 = type->id == TYPE_Q8_0; // Q8_0 never holds -128, so its bytes come from gguf_random_weight
    for (size_t i = is_q8 ? 2 : 0; i < type->bytes; i++)
        block[i] = (unsigned char)(is_q8 ? (unsigned)gguf_random_weight(w) : next_random(w));
    unsigned half = half_bits(scale);
    if (type->id == TYPE_MXFP4)
        *at = (unsigned char)(128 + ilogb(scale));
    else if (type->id != TYPE_IQ1_M)
        put_half(at, half);
    // IQ1_M keeps its scale in the high nibbles of four bytes.
    for (size_t i = 0; type->id == TYPE_IQ1_M && i < 4; i++)
        at[2 * i] = (unsigned char)((at[2 * i] & 0x0F) | (half >> 4 * i & 0x0F) << 4);
    if (type->offset != 0)
        put_half(at + 2, half_bits(type->offset * scale));
    buffer_add_bytes(&w->data, block, type->bytes);
}

// Adds a tensor to the table, and returns the number of weights that it holds.
static size_t add_entry(GgufWriter *w, const char *name, unsigned type, GgufShape shape) {
    const unsigned sizes[] = {shape.columns, shape.rows, shape.matrices};
    size_t count = shape.matrices ? 3 : shape.rows ? 2 : 1, weights = 1;
    w->tensors++;
    align(&w->data);
    add_string(&w->table, format(w->table.arena, "%s.weight", name));
    add_integer(&w->table, count, 4);
    for (size_t i = 0; i < count; i++) {
        add_integer(&w->table, sizes[i], 8);
        weights *= sizes[i];
    }
    add_integer(&w->table, type, 4);
    add_integer(&w->table, w->data.size, 8);
    return weights;
}

void gguf_add_norm(GgufWriter *w, const char *name, unsigned size) {
    for (size_t left = add_entry(w, name, TYPE_F32, (GgufShape){.columns = size}); left; left--)
        add_integer(&w->data, F32_ONE, 4);
}

void gguf_add_random(GgufWriter *w, const char *name, const GgufType *type, GgufShape shape) {
    double scale = w->scale > 0 ? w->scale : 1 / sqrt((double)shape.columns) / type->deviation;
    for (size_t blocks = add_entry(w, name, type->id, shape) / type->weights; blocks; blocks--)
        (type->weights == 1 ? add_plain_weight : add_block)(w, type, scale);
}

void gguf_add_halves(GgufWriter *w, const char *name, GgufShape shape,
                     double (*weight)(unsigned row, unsigned column)) {
    unsigned char *row = NEW(w->data.arena, unsigned char, 2 * (size_t)shape.columns);
    size_t rows = add_entry(w, name, TYPE_F16, shape) / shape.columns;
    for (unsigned at = 0; at < rows; at++) {
        for (unsigned column = 0; weight && column < shape.columns; column++) {
            double value = weight(at % shape.rows, column);
            put_half(row + 2 * (size_t)column, value == 0 ? 0 : half_bits(value));
        }
        buffer_add_bytes(&w->data, row, 2 * (size_t)shape.columns);
    }
}

void gguf_add_integers(GgufWriter *w, const char *name, GgufShape shape, const signed char *weights,
                       double scale) {
    size_t count = add_entry(w, name, TYPE_Q8_0, shape);
    for (size_t at = 0; at < count; at += Q8_BLOCK) {
        add_integer(&w->data, half_bits(scale), 2);
        buffer_add_bytes(&w->data, weights + at, Q8_BLOCK);
    }
}

static void add_token_array(GgufWriter *w, const char *key, uint32_t type) {
    add_integer(add_key(w, key, GGUF_ARRAY), type, 4);
    add_integer(&w->metadata, GGUF_VOCABULARY, 8);
}

static void add_tokens(GgufWriter *w) {
    static const char *const special[] = {"<unk>", "<s>", "</s>"};
    add_string(add_key(w, "tokenizer.ggml.model", GGUF_STRING), "llama");
    add_token_array(w, "tokenizer.ggml.tokens", GGUF_STRING);
    for (unsigned i = 0; i < GGUF_VOCABULARY; i++)
        add_string(&w->metadata, i < 3 ? special[i] : format(w->table.arena, "<0x%02X>", i - 3));
    add_token_array(w, "tokenizer.ggml.scores", GGUF_F32);
    for (unsigned i = 0; i < GGUF_VOCABULARY; i++)
        add_integer(&w->metadata, 0, 4);
    add_token_array(w, "tokenizer.ggml.token_type", GGUF_I32);
    for (unsigned i = 0; i < GGUF_VOCABULARY; i++)
        add_integer(&w->metadata, i == 0 ? TOKEN_UNKNOWN : i < 3 ? TOKEN_CONTROL : TOKEN_BYTE, 4);
}

Bytes gguf_finish(GgufWriter *w) {
    Buffer file = {.arena = w->data.arena};
    add_integer(
        add_key(w, format(file.arena, "%s.attention.layer_norm_rms_epsilon", w->architecture), GGUF_F32),
        F32_EPSILON, 4);
    add_tokens(w);
    align(&w->data);
    buffer_add(&file, "GGUF");
    add_integer(&file, 3, 4);
    add_integer(&file, w->tensors, 8);
    add_integer(&file, w->keys, 8);
    buffer_add_bytes(&file, w->metadata.data, w->metadata.size);
    buffer_add_bytes(&file, w->table.data, w->table.size);
    align(&file);
    buffer_add_bytes(&file, w->data.data, w->data.size);
    return buffer_bytes(&file);
}
