// GGUF version 3: a header, key-value metadata, a table of tensors, then their data, aligned.
// Only integer arithmetic is used, so that the pinned hash holds on every processor.
#include "store/gguf.h"

#include "base/file.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LAYERS = 4, WIDTH = 256, FEED_FORWARD = 768, HEADS = 4, VOCABULARY = 3 + 256, ALIGNMENT = 32 };
enum { VALUE_U32 = 4, VALUE_I32 = 5, VALUE_F32 = 6, VALUE_STRING = 8, VALUE_ARRAY = 9 };
enum { TENSOR_F32 = 0, TENSOR_Q8_0 = 8, Q8_BLOCK = 32, FILE_MOSTLY_Q8_0 = 7 };
enum { TOKEN_UNKNOWN = 2, TOKEN_CONTROL = 3, TOKEN_BYTE = 6 };
enum { F32_ONE = 0x3F800000, F32_EPSILON = 0x3727C5AC, F16_WEIGHT_SCALE = 0x1200 };

typedef struct {
    Buffer metadata, table, data;
    uint64_t keys, tensors, random;
} Writer;

static void add_integer(Buffer *b, uint64_t value, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
    add_bytes(b, bytes, size);
}

static void add_string(Buffer *b, const char *text) {
    add_integer(b, strlen(text), 8);
    add(b, text);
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
    add_string(add_key(w, "general.architecture", VALUE_STRING), "llama");
    add_string(add_key(w, "general.name", VALUE_STRING), "metalproof rehearsal");
    add_integer(add_key(w, "general.file_type", VALUE_U32), FILE_MOSTLY_Q8_0, 4);
    add_integer(add_key(w, "llama.context_length", VALUE_U32), 4096, 4);
    add_integer(add_key(w, "llama.embedding_length", VALUE_U32), WIDTH, 4);
    add_integer(add_key(w, "llama.block_count", VALUE_U32), LAYERS, 4);
    add_integer(add_key(w, "llama.feed_forward_length", VALUE_U32), FEED_FORWARD, 4);
    add_integer(add_key(w, "llama.attention.head_count", VALUE_U32), HEADS, 4);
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

// With no rows it is a norm: a vector of ones.
static void add_tensor(Writer *w, const char *prefix, const char *name, uint64_t columns, uint64_t rows) {
    w->tensors++;
    add_string(&w->table, format(w->table.arena, "%s%s.weight", prefix, name));
    add_integer(&w->table, rows ? 2 : 1, 4);
    add_integer(&w->table, columns, 8);
    if (rows)
        add_integer(&w->table, rows, 8);
    add_integer(&w->table, rows ? TENSOR_Q8_0 : TENSOR_F32, 4);
    add_integer(&w->table, w->data.size, 8);

    for (uint64_t i = 0; !rows && i < columns; i++)
        add_integer(&w->data, F32_ONE, 4);
    for (uint64_t i = 0; i < columns * rows; i++) {
        if (i % Q8_BLOCK == 0)
            add_integer(&w->data, F16_WEIGHT_SCALE, 2);
        w->random = w->random * 6364136223846793005U + 1442695040888963407U;
        add_integer(&w->data, (w->random >> 33) % 255 + 129, 1); // -127 to 127
    }
    align(&w->data);
}

Bytes gguf_generate(Arena *a) {
    // Sized once, since regrowing megabytes would triple the program's peak memory.
    enum { ROOM = 3900000 };
    Writer w = {
        .metadata.arena = a, .table.arena = a, .data = {a, NEW(a, char, ROOM), 0, ROOM}, .random = 1009};
    add_metadata(a, &w);
    add_tensor(&w, "", "token_embd", WIDTH, VOCABULARY);
    add_tensor(&w, "", "output_norm", WIDTH, 0);
    add_tensor(&w, "", "output", WIDTH, VOCABULARY);
    for (int layer = 0; layer < LAYERS; layer++) {
        const char *block = format(a, "blk.%d.", layer);
        add_tensor(&w, block, "attn_norm", WIDTH, 0);
        add_tensor(&w, block, "attn_q", WIDTH, WIDTH);
        add_tensor(&w, block, "attn_k", WIDTH, WIDTH);
        add_tensor(&w, block, "attn_v", WIDTH, WIDTH);
        add_tensor(&w, block, "attn_output", WIDTH, WIDTH);
        add_tensor(&w, block, "ffn_norm", WIDTH, 0);
        add_tensor(&w, block, "ffn_gate", WIDTH, FEED_FORWARD);
        add_tensor(&w, block, "ffn_up", WIDTH, FEED_FORWARD);
        add_tensor(&w, block, "ffn_down", FEED_FORWARD, WIDTH);
    }

    Buffer file = {.arena = a};
    add(&file, "GGUF");
    add_integer(&file, 3, 4);
    add_integer(&file, w.tensors, 8);
    add_integer(&file, w.keys, 8);
    add_bytes(&file, w.metadata.data, w.metadata.size);
    add_bytes(&file, w.table.data, w.table.size);
    align(&file);
    add_bytes(&file, w.data.data, w.data.size);
    return buffer_bytes(&file);
}

bool is_gguf(const char *path) {
    char magic[5] = "";
    FILE *stream = is_file(path) ? fopen(path, "rb") : NULL;
    if (!stream)
        return false;
    magic[fread(magic, 1, 4, stream)] = '\0';
    fclose(stream);
    return equal(magic, "GGUF");
}
