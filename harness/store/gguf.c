// GGUF versions 2 and 3: a header, key-value metadata, a table of tensors, then their data, aligned.
#include "store/gguf.h"

#include "base/file.h"
#include "base/path.h"

#include <stdint.h>
#include <stdio.h>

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
    {"Q2_0", 42, 64, 18, 0, 1.22, 0},       {"TQ2_0", 35, 256, 66, 64, 1.22, 0},
};
// clang-format on

const GgufType *gguf_type(const char *name) {
    const GgufType *type = gguf_types;
    while (!equal(type->name, name))
        type++;
    return type;
}

bool is_gguf(const char *path) {
    return file_starts_with(path, "GGUF");
}

enum { MAX_ENTRIES = 1 << 24, MAX_DIMENSIONS = 4, MAX_NAME = 255 };

// After the first error, `failed` stays set and every number is read as zero.
typedef struct {
    FILE *stream;
    bool failed;
    char name[MAX_NAME + 1]; // the last string that was read, or "" if it did not fit
} Reader;

static uint64_t read_integer(Reader *r, size_t size) {
    unsigned char bytes[8] = {0};
    uint64_t value = 0;
    r->failed = r->failed || fread(bytes, 1, size, r->stream) != size;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return r->failed ? 0 : value;
}

static uint64_t read_count(Reader *r) {
    uint64_t count = read_integer(r, 8);
    r->failed |= count > MAX_ENTRIES;
    return r->failed ? 0 : count;
}

static void read_string(Reader *r) {
    uint64_t size = read_count(r);
    r->name[size > MAX_NAME ? 0 : size] = '\0';
    r->failed |= size > MAX_NAME ? fseek(r->stream, (long)size, SEEK_CUR) != 0
                                 : fread(r->name, 1, size, r->stream) != size;
}

// Reads one metadata value, and returns its bits if it is a single number. Nested arrays are an error.
static uint64_t read_value(Reader *r) {
    static const unsigned char sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    uint64_t type = read_integer(r, 4), count = 1, value = 0;
    if (type == GGUF_ARRAY) {
        type = read_integer(r, 4);
        count = read_count(r);
    }
    r->failed |= type >= COUNT(sizes) || type == GGUF_ARRAY;
    for (; count && !r->failed; count--)
        if (type == GGUF_STRING)
            read_string(r);
        else
            value = read_integer(r, sizes[type]);
    return value;
}

static void read_tensor(Arena *a, Reader *r, GgufContents *contents) {
    read_string(r);
    uint64_t dimensions = read_integer(r, 4);
    r->failed |= dimensions > MAX_DIMENSIONS;
    for (uint64_t i = 0; i < dimensions && !r->failed; i++)
        read_integer(r, 8);
    uint64_t id = read_integer(r, 4);
    read_integer(r, 8);
    if (r->failed || dimensions < 2 || !ends_with(r->name, ".weight"))
        return;
    const char *name = NULL;
    for (size_t i = 0; i < GGUF_TYPE_COUNT; i++)
        name = gguf_types[i].id == id ? gguf_types[i].name : name;
    Strings *types = contains(r->name, "exps.") ? &contents->experts : &contents->dense;
    if (!name)
        contents->other_type = format(a, "type %u", (unsigned)id);
    else if (!has_string(*types, name))
        PUSH(a, *types, name);
}

// The metadata keys that we read. In the file each starts with the model's architecture, as in
// llama.context_length. The keys of a projector or an encoder have a longer prefix, so they do not match.
enum {
    CONTEXT_LENGTH,
    WIDTH,
    HEADS,
    KEY_SIZE,
    VALUE_SIZE,
    WINDOW_KEY_SIZE,
    WINDOW_VALUE_SIZE,
    POOLING,
    CAUSAL,
    LAYERS,
    CACHED_HEADS,
    KEY_COUNT
};
static const char *const key_names[KEY_COUNT] = {"context_length",
                                                 "embedding_length",
                                                 "attention.head_count",
                                                 "attention.key_length",
                                                 "attention.value_length",
                                                 "attention.key_length_swa",
                                                 "attention.value_length_swa",
                                                 "pooling_type",
                                                 "attention.causal",
                                                 "block_count",
                                                 "attention.head_count_kv"};

static void read_metadata(Reader *r, uint64_t count, GgufContents *contents) {
    unsigned found[KEY_COUNT] = {[CAUSAL] = 1};
    for (; count && !r->failed; count--) {
        read_string(r);
        int key = name_index(text_after(r->name, "."), key_names, KEY_COUNT);
        uint64_t value = read_value(r);
        if (key >= 0 && !r->failed && value < INT32_MAX)
            found[key] = (unsigned)value;
    }
    contents->embeds |= found[POOLING] || !found[CAUSAL];
    // Only the first file of a split model has these.
    contents->context = found[CONTEXT_LENGTH] ? (int)found[CONTEXT_LENGTH] : contents->context;
    if (!found[HEADS])
        return;
    contents->keys[0] = found[KEY_SIZE] ? found[KEY_SIZE] : found[WIDTH] / found[HEADS];
    contents->values[0] = found[VALUE_SIZE] ? found[VALUE_SIZE] : found[WIDTH] / found[HEADS];
    contents->cache_per_token = 2.0 * found[LAYERS] *
                                (found[CACHED_HEADS] ? found[CACHED_HEADS] : found[HEADS]) *
                                ((double)contents->keys[0] + contents->values[0]);
    contents->keys[1] = found[WINDOW_KEY_SIZE];
    contents->values[1] = found[WINDOW_VALUE_SIZE];
}

bool gguf_read(Arena *a, const char *path, GgufContents *contents) {
    Reader r = {.stream = is_gguf(path) ? fopen(path, "rb") : NULL};
    if (!r.stream)
        return false;
    uint64_t version = read_integer(&r, 8) >> 32, tensors = read_count(&r), keys = read_count(&r);
    r.failed |= version != 2 && version != 3;
    read_metadata(&r, keys, contents);
    for (; tensors && !r.failed; tensors--)
        read_tensor(a, &r, contents);
    fclose(r.stream);
    return !r.failed;
}

bool gguf_check_generates(Arena *a, const char *path, Error *err) {
    GgufContents contents = {0};
    gguf_read(a, path, &contents);
    return !contents.embeds ||
           FAIL(err, STATUS_INPUT,
                "%s is an embedding model or another encoder, which is not supported: the output check needs "
                "a "
                "model that predicts the next token. To compare its vectors between the VM and the host, run "
                "it as a command: "
                "metalproof run --guest VM -- llama-embedding -m FILE -p TEXT",
                base_name(path));
}
