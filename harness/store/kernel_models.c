#include "store/kernel_models.h"

#include "base/file.h"
#include "store/gguf_write.h"

// A wide row is five blocks of a K or IQ type, so that every kernel steps from one block to the next.
enum { WIDE = 1280, NARROW = 256, HIDDEN = 64, SMALLEST = 32, EXPERTS = 4, EXPERTS_USED = 2, CONTEXT = 8192 };
// In a kernel test of experts, the router reads the first EXPERTS inputs, and the gate reads the next one.
enum { GATE_INPUT = EXPERTS };

const HeadSize kernel_head_sizes[HEAD_SIZE_COUNT] = {
    {32, 32},   {40, 40},   {48, 48},   {64, 64}, {72, 72},  {80, 80},   {96, 96},   {112, 112}, {128, 128},
    {192, 192}, {256, 256}, {512, 512}, {96, 64}, {128, 96}, {192, 128}, {320, 256}, {576, 512}};

typedef struct {
    unsigned width, layers, feed_forward, heads;
    HeadSize head;
    unsigned experts;
} Layout;

// llama.cpp accepts keys that are wider than values only in DeepSeek's latent attention, so such head sizes
// use that architecture.
static bool is_latent(HeadSize head) {
    return head.key != head.value;
}

static GgufWriter begin(Arena *a, Layout layout, size_t room) {
    HeadSize head = layout.head;
    GgufWriter w = gguf_begin(a, is_latent(head) ? "deepseek2" : "llama", "metalproof kernels", room);
    gguf_put(&w, "context_length", CONTEXT);
    gguf_put(&w, "embedding_length", layout.width);
    gguf_put(&w, "block_count", layout.layers);
    gguf_put(&w, "feed_forward_length", layout.feed_forward);
    gguf_put(&w, "attention.head_count", layout.heads);
    gguf_put(&w, "attention.head_count_kv", 1);
    gguf_put(&w, "attention.key_length", head.key);
    gguf_put(&w, "attention.value_length", head.value);
    gguf_put(&w, "rope.dimension_count", is_latent(head) ? head.key - head.value : head.key);
    if (layout.experts) {
        gguf_put(&w, "expert_count", layout.experts);
        gguf_put(&w, "expert_used_count", EXPERTS_USED);
    }
    gguf_add_norm(&w, "output_norm", layout.width);
    for (unsigned layer = 0; layer < layout.layers; layer++) {
        gguf_add_norm(&w, format(a, "blk.%u.attn_norm", layer), layout.width);
        gguf_add_norm(&w, format(a, "blk.%u.ffn_norm", layer), layout.width);
    }
    return w;
}

// Adds a matrix of seeded random weights, or of zeroes if `type` is NULL.
static void add_matrix(GgufWriter *w, unsigned layer, const char *name, const GgufType *type,
                       GgufShape shape) {
    name = format(w->table.arena, "blk.%u.%s", layer, name);
    if (type)
        gguf_add_random(w, name, type, shape);
    else
        gguf_add_halves(w, name, shape, NULL);
}

static void add_attention(GgufWriter *w, Layout layout, const GgufType *type) {
    unsigned size = layout.head.key, all = layout.heads * size;
    add_matrix(w, 0, "attn_q", type, (GgufShape){layout.width, all, 0});
    add_matrix(w, 0, "attn_k", type, (GgufShape){layout.width, size, 0});
    add_matrix(w, 0, "attn_v", type, (GgufShape){layout.width, size, 0});
    // A quantised row must be a whole number of blocks. For head sizes where it would not be, F16 is used
    // instead.
    add_matrix(w, 0, "attn_output", type && all % type->weights ? gguf_type("F16") : type,
               (GgufShape){all, layout.width, 0});
}

static void add_latent_attention(GgufWriter *w, Layout layout, const GgufType *type) {
    unsigned rank = layout.head.value, rotated = layout.head.key - rank;
    gguf_put(w, "leading_dense_block_count", 1);
    gguf_put(w, "expert_feed_forward_length", HIDDEN);
    gguf_put(w, "expert_shared_count", 0);
    gguf_put(w, "attention.q_lora_rank", HIDDEN);
    gguf_put(w, "attention.kv_lora_rank", rank);
    gguf_put(w, "attention.key_length_mla", HIDDEN + rotated);
    gguf_put(w, "attention.value_length_mla", HIDDEN);
    gguf_add_norm(w, "blk.0.attn_q_a_norm", HIDDEN);
    gguf_add_norm(w, "blk.0.attn_kv_a_norm", rank);
    add_matrix(w, 0, "attn_q_a", type, (GgufShape){layout.width, HIDDEN, 0});
    add_matrix(w, 0, "attn_q_b", type, (GgufShape){HIDDEN, layout.heads * (HIDDEN + rotated), 0});
    add_matrix(w, 0, "attn_kv_a_mqa", type, (GgufShape){layout.width, layout.head.key, 0});
    add_matrix(w, 0, "attn_k_b", type, (GgufShape){HIDDEN, rank, layout.heads});
    add_matrix(w, 0, "attn_v_b", type, (GgufShape){rank, HIDDEN, layout.heads});
    add_matrix(w, 0, "attn_output", type, (GgufShape){layout.heads * HIDDEN, layout.width, 0});
}

static void add_feed_forward(GgufWriter *w, Layout layout, unsigned layer, const GgufType *type) {
    add_matrix(w, layer, "ffn_gate", type, (GgufShape){layout.width, layout.feed_forward, 0});
    add_matrix(w, layer, "ffn_up", type, (GgufShape){layout.width, layout.feed_forward, 0});
    add_matrix(w, layer, "ffn_down", type, (GgufShape){layout.feed_forward, layout.width, 0});
}

static Bytes attention_model(Arena *a, HeadSize head, bool is_kernel_test) {
    Layout layout = {.width = NARROW, .layers = 1, .feed_forward = HIDDEN, .heads = 2, .head = head};
    const GgufType *type = gguf_type(is_kernel_test ? "F16" : "Q4_0");
    GgufWriter w = begin(a, layout, 2 * MIB);
    gguf_add_random(&w, "token_embd", type, (GgufShape){NARROW, GGUF_VOCABULARY, 0});
    (is_latent(head) ? add_latent_attention : add_attention)(&w, layout, type);
    add_feed_forward(&w, layout, 0, is_kernel_test ? NULL : type);
    return gguf_finish(&w);
}

// Adds the token embeddings. Every block contains 127, so quantising these inputs to 8 bits is exact. The
// router's inputs all differ, so the choice of experts never depends on a tie.
static void add_exact_inputs(Arena *a, GgufWriter *w, unsigned width) {
    signed char *inputs = NEW(a, signed char, (size_t)GGUF_VOCABULARY *width);
    for (size_t token = 0; token < GGUF_VOCABULARY; token++) {
        signed char *row = inputs + token * width;
        const signed char choices[EXPERTS] = {120, 90, -60, -120};
        for (size_t at = 0; at < width; at++)
            row[at] =
                (signed char)(at % SMALLEST == SMALLEST - 1 || at == GATE_INPUT ? 127
                                                                                : gguf_random_weight(w));
        for (size_t at = 0; at < EXPERTS; at++) {
            size_t position = (size_t)(gguf_random_weight(w) + 127) % (at + 1);
            row[at] = row[position];
            row[position] = choices[at];
        }
    }
    gguf_add_integers(w, "token_embd", (GgufShape){width, GGUF_VOCABULARY, 0}, inputs, 1.0 / 64);
}

static double router_weight(unsigned row, unsigned column) {
    return row == column ? 0.5 : 0;
}

static double gate_weight(unsigned row, unsigned column) {
    (void)row;
    return column == GATE_INPUT;
}

// These two matrices only copy the experts' products to the logits.
static double down_weight(unsigned row, unsigned column) {
    return row == HIDDEN + column ? 2 : 0;
}

static double output_weight(unsigned row, unsigned column) {
    return column == HIDDEN + row % HIDDEN ? 0.5 : 0;
}

static Bytes type_test(Arena *a, const GgufType *type, KernelModelKind kind) {
    bool has_experts = kind == EXPERT_TEST;
    Layout layout = {.width = kind == SHORT_ROW_TEST ? HIDDEN : WIDE,
                     .layers = 1,
                     .feed_forward = has_experts ? HIDDEN : SMALLEST,
                     .heads = 1,
                     .head = {SMALLEST, SMALLEST},
                     .experts = has_experts ? EXPERTS : 0};
    GgufShape output = {layout.width, GGUF_VOCABULARY, 0}, up = {WIDE, HIDDEN, EXPERTS};
    GgufWriter w = begin(a, layout, 4 * MIB);
    add_exact_inputs(a, &w, layout.width);
    add_attention(&w, layout, NULL);
    if (has_experts) {
        gguf_add_halves(&w, "blk.0.ffn_gate_inp", (GgufShape){WIDE, EXPERTS, 0}, router_weight);
        gguf_add_halves(&w, "blk.0.ffn_gate_exps", up, gate_weight);
        gguf_add_random(&w, "blk.0.ffn_up_exps", type, up);
        gguf_add_halves(&w, "blk.0.ffn_down_exps", (GgufShape){HIDDEN, WIDE, EXPERTS}, down_weight);
        gguf_add_halves(&w, "output", output, output_weight);
    } else {
        add_feed_forward(&w, layout, 0, NULL);
        gguf_add_random(&w, "output", type, output);
    }
    return gguf_finish(&w);
}

// The matrices with wide rows cycle through the types. llama.cpp computes its last layer only for the scored
// rows, so a spare layer comes last.
static Bytes mixed_model(Arena *a, const GgufType *types, unsigned count) {
    Layout layout = {.width = WIDE,
                     .layers = (count + 1) / 2 + 1,
                     .feed_forward = HIDDEN,
                     .heads = 1,
                     .head = {HIDDEN, HIDDEN},
                     .experts = EXPERTS};
    const GgufType *rest = gguf_type("Q4_0");
    Strings dense = STRINGS("attn_q", "attn_k", "attn_v"), experts = STRINGS("ffn_gate_exps", "ffn_up_exps");
    GgufWriter w = begin(a, layout, layout.layers * MIB);
    gguf_add_random(&w, "token_embd", rest, (GgufShape){WIDE, GGUF_VOCABULARY, 0});
    for (unsigned layer = 0, next_dense = 0, next_expert = 0; layer < layout.layers; layer++) {
        EACH (name, dense)
            add_matrix(&w, layer, *name, &types[next_dense++ % count], (GgufShape){WIDE, HIDDEN, 0});
        add_matrix(&w, layer, "attn_output", rest, (GgufShape){HIDDEN, WIDE, 0});
        add_matrix(&w, layer, "ffn_gate_inp", gguf_type("F32"), (GgufShape){WIDE, EXPERTS, 0});
        EACH (name, experts)
            add_matrix(&w, layer, *name, &types[next_expert++ % count], (GgufShape){WIDE, HIDDEN, EXPERTS});
        add_matrix(&w, layer, "ffn_down_exps", rest, (GgufShape){HIDDEN, WIDE, EXPERTS});
    }
    return gguf_finish(&w);
}

const char *kernel_model_name(Arena *a, KernelModelKind kind, size_t index) {
    if (index >= (kind >= MIXED_ATTENTION ? HEAD_SIZE_COUNT : GGUF_TYPE_COUNT))
        return NULL;
    // A llama.cpp build refuses a whole file if it lacks one of its types, so the newest types are left out
    // of the mixed models.
    if (kind == MIXED_TYPES)
        return index < GGUF_USUAL_TYPES                       ? "mixed.gguf"
               : index < GGUF_USUAL_TYPES + GGUF_RECENT_TYPES ? "mixed-recent.gguf"
                                                              : NULL;
    // A real GPU was seen to read past the end of quantised rows of 64, in the types that llama.cpp
    // multiplies as integers.
    if (kind == SHORT_ROW_TEST)
        return among(gguf_types[index].name, "Q4_0 Q8_0")
                   ? format(a, "%s-short-rows.gguf", gguf_types[index].name)
                   : NULL;
    if (kind < MIXED_ATTENTION)
        return format(a, "%s%s.gguf", gguf_types[index].name, kind == EXPERT_TEST ? "-experts" : "");
    HeadSize head = kernel_head_sizes[index];
    const char *ending = kind == MIXED_ATTENTION ? "-on-Q4_0" : "";
    return is_latent(head) ? format(a, "heads-%u-%u%s.gguf", head.key, head.value, ending)
                           : format(a, "head-%u%s.gguf", head.key, ending);
}

static Bytes generate(Arena *a, KernelModelKind kind, size_t index) {
    if (kind == MIXED_TYPES)
        return mixed_model(a, &gguf_types[index], index ? GGUF_RECENT_TYPES : GGUF_USUAL_TYPES);
    return kind < MIXED_ATTENTION ? type_test(a, &gguf_types[index], kind)
                                  : attention_model(a, kernel_head_sizes[index], kind == ATTENTION_TEST);
}

Bytes kernel_model_generate(Arena *a, const char *name) {
    for (KernelModelKind kind = 0; kind < KERNEL_MODEL_KINDS; kind++)
        for (size_t index = 0; index < GGUF_TYPE_COUNT; index++)
            if (equal(name, kernel_model_name(a, kind, index)))
                return generate(a, kind, index);
    return bytes_of("");
}

Bytes rehearsal_model_generate(Arena *a) {
    Layout layout = {.width = NARROW, .layers = 4, .feed_forward = 768, .heads = 4};
    const GgufType *type = gguf_type("Q8_0");
    GgufWriter w = gguf_begin(a, "llama", "metalproof rehearsal", 3900000);
    w.scale = 0x1.8p-11;
    gguf_put(&w, "context_length", 4096);
    gguf_put(&w, "embedding_length", layout.width);
    gguf_put(&w, "block_count", layout.layers);
    gguf_put(&w, "feed_forward_length", layout.feed_forward);
    gguf_put(&w, "attention.head_count", layout.heads);
    gguf_add_random(&w, "token_embd", type, (GgufShape){NARROW, GGUF_VOCABULARY, 0});
    gguf_add_norm(&w, "output_norm", NARROW);
    gguf_add_random(&w, "output", type, (GgufShape){NARROW, GGUF_VOCABULARY, 0});
    Strings attention = STRINGS("attn_q", "attn_k", "attn_v", "attn_output");
    for (unsigned layer = 0; layer < layout.layers; layer++) {
        gguf_add_norm(&w, format(a, "blk.%u.attn_norm", layer), NARROW);
        EACH (name, attention)
            add_matrix(&w, layer, *name, type, (GgufShape){NARROW, NARROW, 0});
        gguf_add_norm(&w, format(a, "blk.%u.ffn_norm", layer), NARROW);
        add_feed_forward(&w, layout, layer, type);
    }
    return gguf_finish(&w);
}
