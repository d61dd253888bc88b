// GGUF version 3: a header, key-value metadata, a table of tensors, then their data, aligned.
// A block is random bytes with a fixed scale, so no quantiser is needed. Only exact and correctly rounded
// arithmetic is used, so that the pinned hashes hold on every processor.
#include "store/gguf.h"

#include "base/file.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { WIDTH = 256, VOCABULARY = 3 + 256, ALIGNMENT = 32 };
enum { VALUE_U32 = 4, VALUE_I32 = 5, VALUE_F32 = 6, VALUE_STRING = 8, VALUE_ARRAY = 9 };
enum { TYPE_F32 = 0, TYPE_F16 = 1, TYPE_Q8_0 = 8, TYPE_IQ1_M = 29, TYPE_BF16 = 30, TYPE_MXFP4 = 39 };
enum { FILE_MOSTLY_Q8_0 = 7, LARGEST_BLOCK = 256, EXPERTS_USED = 2 };
enum { TOKEN_UNKNOWN = 2, TOKEN_CONTROL = 3, TOKEN_BYTE = 6 };
enum { F32_ONE = 0x3F800000, F32_EPSILON = 0x3727C5AC, F16_REHEARSAL_SCALE = 0x1200 };

// clang-format off
const GgufType gguf_types[GGUF_TYPE_COUNT] = {
    {"F32", 0, 1, 4, 0, 73, 0},             {"F16", 1, 1, 2, 0, 73, 0},           {"Q8_0", 8, 32, 34, 0, 73, 0},
    {"Q4_0", 2, 32, 18, 0, 4.6, 0},         {"Q4_1", 3, 32, 20, 0, 4.6, -7.5},    {"Q5_0", 6, 32, 22, 0, 9.2, 0},
    {"Q5_1", 7, 32, 24, 0, 9.2, -15.5},     {"Q2_K", 10, 256, 84, 80, 14, 1.5},   {"Q3_K", 11, 256, 110, 108, 44, 0},
    {"Q4_K", 12, 256, 144, 0, 258, 7.5},    {"Q5_K", 13, 256, 176, 0, 531, 15.5}, {"Q6_K", 14, 256, 210, 208, 1383, 0},
    {"IQ1_S", 19, 256, 50, 0, 7.1, 0},      {"IQ1_M", 29, 256, 56, 49, 7.1, 0},   {"IQ2_XXS", 16, 256, 66, 0, 53, 0},
    {"IQ2_XS", 17, 256, 74, 0, 55, 0},      {"IQ2_S", 22, 256, 82, 0, 57, 0},     {"IQ3_XXS", 18, 256, 98, 0, 143, 0},
    {"IQ3_S", 21, 256, 110, 0, 141, 0},     {"IQ4_NL", 20, 32, 18, 0, 67, 0},     {"IQ4_XS", 23, 256, 136, 0, 1248, 0},
    {"BF16", 30, 1, 2, 0, 73, 0},           {"MXFP4", 39, 32, 17, 0, 5.8, 0},     {"Q1_0", 41, 128, 18, 0, 1, 0},
};
// clang-format on

const GgufType *gguf_type(const char *name) {
    const GgufType *type = gguf_types;
    while (!equal(type->name, name))
        type++;
    return type;
}

typedef struct {
    Buffer metadata, table, data;
    uint64_t keys, tensors, random;
    const GgufShape *shape;
    bool is_rehearsal; // whose released bytes have a scale, a name and an output matrix of their own
    size_t next_dense, next_expert;
} Writer;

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

static Buffer *add_key(Writer *w, const char *key, uint32_t type) {
    w->keys++;
    add_string(&w->metadata, key);
    add_integer(&w->metadata, type, 4);
    return &w->metadata;
}

static void add_token_array(Writer *w, const char *key, uint32_t type) {
    add_integer(add_key(w, key, VALUE_ARRAY), type, 4);
    add_integer(&w->metadata, VOCABULARY, 8);
}

static void add_metadata(Arena *a, Writer *w) {
    static const char *const special[] = {"<unk>", "<s>", "</s>"};
    const GgufShape *shape = w->shape;
    add_string(add_key(w, "general.architecture", VALUE_STRING), "llama");
    add_string(add_key(w, "general.name", VALUE_STRING),
               w->is_rehearsal ? "metalproof rehearsal" : "metalproof kernels");
    add_integer(add_key(w, "general.file_type", VALUE_U32), FILE_MOSTLY_Q8_0, 4);
    add_integer(add_key(w, "llama.context_length", VALUE_U32), w->is_rehearsal ? 4096 : 8192, 4);
    add_integer(add_key(w, "llama.embedding_length", VALUE_U32), WIDTH, 4);
    add_integer(add_key(w, "llama.block_count", VALUE_U32), shape->layers, 4);
    add_integer(add_key(w, "llama.feed_forward_length", VALUE_U32), shape->feed_forward, 4);
    add_integer(add_key(w, "llama.attention.head_count", VALUE_U32), shape->heads, 4);
    if (!w->is_rehearsal) {
        add_integer(add_key(w, "llama.attention.head_count_kv", VALUE_U32), shape->key_heads, 4);
        add_integer(add_key(w, "llama.attention.key_length", VALUE_U32), shape->head_size, 4);
        add_integer(add_key(w, "llama.attention.value_length", VALUE_U32), shape->head_size, 4);
        add_integer(add_key(w, "llama.rope.dimension_count", VALUE_U32), shape->head_size, 4);
    }
    if (shape->experts) {
        add_integer(add_key(w, "llama.expert_count", VALUE_U32), shape->experts, 4);
        add_integer(add_key(w, "llama.expert_used_count", VALUE_U32), EXPERTS_USED, 4);
    }
    add_integer(add_key(w, "llama.attention.layer_norm_rms_epsilon", VALUE_F32), F32_EPSILON, 4);
    add_string(add_key(w, "tokenizer.ggml.model", VALUE_STRING), "llama");
    add_token_array(w, "tokenizer.ggml.tokens", VALUE_STRING);
    for (unsigned i = 0; i < VOCABULARY; i++)
        add_string(&w->metadata, i < 3 ? special[i] : format(a, "<0x%02X>", i - 3));
    add_token_array(w, "tokenizer.ggml.scores", VALUE_F32);
    for (unsigned i = 0; i < VOCABULARY; i++)
        add_integer(&w->metadata, 0, 4);
    add_token_array(w, "tokenizer.ggml.token_type", VALUE_I32);
    for (unsigned i = 0; i < VOCABULARY; i++)
        add_integer(&w->metadata, i == 0 ? TOKEN_UNKNOWN : i < 3 ? TOKEN_CONTROL : TOKEN_BYTE, 4);
}

static void align(Buffer *b) {
    while (b->size % ALIGNMENT)
        add_integer(b, 0, 1);
}

static unsigned next_random(Writer *w) {
    w->random = w->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(w->random >> 33);
}

// From -127 to 127.
static int random_weight(Writer *w) {
    return (int)(next_random(w) % 255) - 127;
}

// For a value well inside F16's range.
static unsigned half_bits(double value) {
    int exponent;
    frexp(value, &exponent);
    exponent = value == 0 || exponent < -13 ? -13 : exponent;
    // A normal number's leading bit carries into the exponent's field.
    unsigned bits = ((unsigned)(exponent + 13) << 10) + (unsigned)lrint(ldexp(fabs(value), 11 - exponent));
    return value < 0 ? bits | 0x8000 : bits;
}

static void add_plain_weight(Writer *w, const GgufType *type, double scale) {
    float value = (float)(scale * random_weight(w));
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

static void add_block(Writer *w, const GgufType *type, double scale) {
    unsigned char block[LARGEST_BLOCK] = {0}, *at = block + type->scale_at;
    bool is_q8 = type->id == TYPE_Q8_0; // which has no byte 128
    for (size_t i = is_q8 ? 2 : 0; i < type->bytes; i++)
        block[i] = (unsigned char)(is_q8 ? (unsigned)random_weight(w) : next_random(w));
    unsigned half = w->is_rehearsal ? F16_REHEARSAL_SCALE : half_bits(scale);
    if (type->id == TYPE_MXFP4)
        *at = (unsigned char)(128 + ilogb(scale));
    else if (type->id != TYPE_IQ1_M)
        put_half(at, half);
    // IQ1_M keeps its scale in the high halves of four bytes.
    for (size_t i = 0; type->id == TYPE_IQ1_M && i < 4; i++)
        at[2 * i] = (unsigned char)((at[2 * i] & 0x0F) | (half >> 4 * i & 0x0F) << 4);
    if (type->offset != 0)
        put_half(at + 2, half_bits(type->offset * scale));
    buffer_add_bytes(&w->data, block, type->bytes);
}

// `sizes` are its columns, then any rows, then any experts.
static void add_entry(Writer *w, const char *name, unsigned type, const uint64_t *sizes, size_t count) {
    w->tensors++;
    add_string(&w->table, format(w->table.arena, "%s.weight", name));
    add_integer(&w->table, count, 4);
    for (size_t i = 0; i < count; i++)
        add_integer(&w->table, sizes[i], 8);
    add_integer(&w->table, type, 4);
    add_integer(&w->table, w->data.size, 8);
}

static void add_norm(Writer *w, const char *name) {
    add_entry(w, name, TYPE_F32, &(uint64_t){WIDTH}, 1);
    for (size_t i = 0; i < WIDTH; i++)
        add_integer(&w->data, F32_ONE, 4);
}

// With `experts`, adds one matrix for each expert. If its rows are too short for the expert's
// type, a dense type is used.
static void add_matrix(Writer *w, const char *name, uint64_t columns, uint64_t rows, uint64_t experts) {
    const GgufShape *shape = w->shape;
    const GgufType *type = experts && columns == WIDTH
                               ? &shape->expert.at[w->next_expert++ % shape->expert.count]
                               : &shape->dense.at[w->next_dense++ % shape->dense.count];
    add_entry(w, name, type->id, (uint64_t[]){columns, rows, experts}, experts ? 3 : 2);
    double scale = 1 / sqrt((double)columns) / type->deviation;
    for (uint64_t blocks = columns * rows * (experts ? experts : 1) / type->weights; blocks; blocks--)
        (type->weights == 1 ? add_plain_weight : add_block)(w, type, scale);
    align(&w->data);
}

static void add_layer(Arena *a, Writer *w, unsigned layer) {
    const GgufShape *shape = w->shape;
    uint64_t queries = (uint64_t)shape->heads * shape->head_size,
             keys = (uint64_t)shape->key_heads * shape->head_size;
    const char *kind = shape->experts ? "_exps" : "";
    add_norm(w, format(a, "blk.%u.attn_norm", layer));
    add_matrix(w, format(a, "blk.%u.attn_q", layer), WIDTH, queries, 0);
    add_matrix(w, format(a, "blk.%u.attn_k", layer), WIDTH, keys, 0);
    add_matrix(w, format(a, "blk.%u.attn_v", layer), WIDTH, keys, 0);
    add_matrix(w, format(a, "blk.%u.attn_output", layer), queries, WIDTH, 0);
    add_norm(w, format(a, "blk.%u.ffn_norm", layer));
    if (shape->experts)
        add_matrix(w, format(a, "blk.%u.ffn_gate_inp", layer), WIDTH, shape->experts, 0);
    add_matrix(w, format(a, "blk.%u.ffn_gate%s", layer, kind), WIDTH, shape->feed_forward, shape->experts);
    add_matrix(w, format(a, "blk.%u.ffn_up%s", layer, kind), WIDTH, shape->feed_forward, shape->experts);
    add_matrix(w, format(a, "blk.%u.ffn_down%s", layer, kind), shape->feed_forward, WIDTH, shape->experts);
}

static Bytes generate(Arena *a, const GgufShape *shape, bool is_rehearsal) {
    // Sized once, since regrowing megabytes would triple the program's peak memory.
    enum { ROOM = 3900000 };
    Writer w = {.metadata.arena = a,
                .table.arena = a,
                .data = {a, NEW(a, char, ROOM), 0, ROOM},
                .random = 1009,
                .shape = shape,
                .is_rehearsal = is_rehearsal};
    add_metadata(a, &w);
    add_matrix(&w, "token_embd", WIDTH, VOCABULARY, 0);
    add_norm(&w, "output_norm");
    if (is_rehearsal)
        add_matrix(&w, "output", WIDTH, VOCABULARY, 0);
    for (unsigned layer = 0; layer < shape->layers; layer++)
        add_layer(a, &w, layer);

    Buffer file = {.arena = a};
    buffer_add(&file, "GGUF");
    add_integer(&file, 3, 4);
    add_integer(&file, w.tensors, 8);
    add_integer(&file, w.keys, 8);
    buffer_add_bytes(&file, w.metadata.data, w.metadata.size);
    buffer_add_bytes(&file, w.table.data, w.table.size);
    align(&file);
    buffer_add_bytes(&file, w.data.data, w.data.size);
    return buffer_bytes(&file);
}

Bytes gguf_generate(Arena *a, const GgufShape *shape) {
    return generate(a, shape, false);
}

Bytes gguf_generate_rehearsal(Arena *a) {
    GgufShape shape = {.layers = 4,
                       .feed_forward = 768,
                       .heads = 4,
                       .key_heads = 4,
                       .head_size = 64,
                       .dense = {gguf_type("Q8_0"), 1}};
    return generate(a, &shape, true);
}

bool is_gguf(const char *path) {
    return file_starts_with(path, "GGUF");
}
