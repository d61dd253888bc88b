#include "engine/kernel_grid.h"

#include "store/kernel_models.h"

enum { CONTEXT = 128, SEQUENCES = 4, USUAL_HEAD = 128 };
// Attention has one kernel for under 20 rows and one for more. A context that ends in 16 rows takes both.
enum { BOTH_KERNELS = CONTEXT - 16, LONG_CONTEXT = 4352, LONG_ROWS = (LONG_CONTEXT - 16) / 4 };

static const struct {
    const char *name;
    int rows;
} shapes[BATCH_SHAPE_COUNT] = {[ONE_ROW] = {"1 row", 1},
                               [FEW_ROWS] = {"4 rows", 4},
                               [RAGGED_BATCH] = {"77 rows", 77},
                               [WHOLE_BATCH] = {"batch", 512}};

static void add_mode(Arena *a, GridCell *cell, ScoreMode mode, KernelModelKind kind, size_t index) {
    mode.model = kernel_model_name(a, kind, index);
    if (!mode.model)
        return;
    mode.is_mixed = kind == MIXED_TYPES || kind == MIXED_ATTENTION;
    mode.is_probe = !mode.is_mixed;
    mode.id = mode.reference = slug(a, format(a, "%s %s", without_suffix(a, mode.model, ".gguf"), mode.id));
    PUSH(a, cell->modes, mode);
}

static void add_type(Arena *a, Grid *grid, size_t type, KernelModelKind kind, bool with_mixed) {
    const char *name = gguf_types[type].name;
    bool has_experts = kind == EXPERT_PROBE;
    for (BatchShape shape = 0; shape < BATCH_SHAPE_COUNT; shape++) {
        GridCell cell = {.kernel = format(a, "%s%s", name, has_experts ? " experts" : ""),
                         .shape = shapes[shape].name,
                         .table = has_experts ? "Experts" : "Type",
                         .row = name,
                         .column = shapes[shape].name};
        if (!equal(cell.kernel, "F16"))
            PUSH(a, cell.rests_on, "F16");
        if (has_experts && !equal(name, "F16"))
            PUSH(a, cell.rests_on, "F16 experts");
        int rows = shapes[shape].rows;
        ScoreMode mode = {.id = cell.shape,
                          .context = rows > CONTEXT ? rows : CONTEXT,
                          .chunks = 1,
                          .rows = rows,
                          .sequences = 1,
                          .attention = "off"};
        if (with_mixed)
            add_mode(a, &cell, mode, MIXED_TYPES, type);
        // A probe's product is computed only for the scored half of the context, which must be a whole batch.
        mode.context = 2 * rows > CONTEXT ? 2 * rows : CONTEXT;
        add_mode(a, &cell, mode, kind, type);
        PUSH(a, *grid, cell);
    }
}

static void add_short_rows(Arena *a, Grid *grid, size_t type) {
    const char *name = gguf_types[type].name;
    GridCell cell = {
        .kernel = name, .shape = "short rows", .table = "Type", .row = name, .column = "short rows"};
    int rows = shapes[RAGGED_BATCH].rows;
    PUSH(a, cell.rests_on, "F16");
    add_mode(
        a, &cell,
        (ScoreMode){
            .id = "", .context = 2 * rows, .chunks = 1, .rows = rows, .sequences = 1, .attention = "off"},
        SHORT_ROW_PROBE, type);
    if (cell.modes.count)
        PUSH(a, *grid, cell);
}

Grid grid_of_types(Arena *a, const GgufContents *model) {
    Grid grid = {0};
    for (size_t type = 0; type < GGUF_TYPE_COUNT; type++) {
        if (!model || has_string(model->dense, gguf_types[type].name))
            add_type(a, &grid, type, DENSE_PROBE, false);
        if (!model || has_string(model->experts, gguf_types[type].name))
            add_type(a, &grid, type, EXPERT_PROBE, false);
    }
    return grid;
}

static void add_attention(Arena *a, Grid *grid, const char *name, size_t head, ScoreMode mode) {
    GridCell cell = {.kernel = name,
                     .shape = format(a, "flash attention %s", mode.attention),
                     .table = ATTENTION_TABLE,
                     .row = name,
                     .column = format(a, "Flash attention %s", mode.attention)};
    PUSH(a, cell.rests_on, "F16");
    mode.id = format(a, "%s fa %s", or_else(mode.id, ""), mode.attention);
    // The mixed model is also where a faulty kernel was seen to give NaN, while its probe showed nothing.
    add_mode(a, &cell, mode, MIXED_ATTENTION, head);
    add_mode(a, &cell, mode, ATTENTION_PROBE, head);
    PUSH(a, *grid, cell);
}

static const ScoreMode flash = {
    .context = CONTEXT, .chunks = 1, .rows = BOTH_KERNELS, .sequences = 1, .attention = "on"};

// Its index among kernel_head_sizes, or HEAD_SIZE_COUNT.
static size_t find_head(unsigned key, unsigned value) {
    size_t head = 0;
    while (head < HEAD_SIZE_COUNT &&
           (kernel_head_sizes[head].key != key || kernel_head_sizes[head].value != value))
        head++;
    return head;
}

void grid_add_attention(Arena *a, Grid *grid, const GgufContents *model, ScoreMode mode, const char *table) {
    const char *id = mode.id;
    for (size_t i = 0; i < COUNT(model->keys); i++) {
        if (i &&
            (!model->keys[i] || (model->keys[i] == model->keys[0] && model->values[i] == model->values[0])))
            continue;
        size_t head = find_head(model->keys[i], model->values[i]);
        // Flash attention has no kernel for any other size, and without it all sizes share one.
        if (head == HEAD_SIZE_COUNT && !mode.value_type)
            mode.attention = "off";
        head = head == HEAD_SIZE_COUNT ? find_head(USUAL_HEAD, USUAL_HEAD) : head;
        const char *name = format(a, "head %u", kernel_head_sizes[head].key);
        GridCell cell = {.kernel = name, .shape = id, .table = table, .row = name, .column = id};
        add_mode(a, &cell, mode, ATTENTION_PROBE, head);
        PUSH(a, *grid, cell);
    }
}

static void add_head_sizes(Arena *a, Grid *grid) {
    ScoreMode plain = flash;
    plain.attention = "off";
    for (size_t head = 0; head < HEAD_SIZE_COUNT; head++) {
        HeadSize size = kernel_head_sizes[head];
        const char *sizes =
            size.key == size.value ? format(a, "%u", size.key) : format(a, "%u/%u", size.key, size.value);
        const char *name = format(a, "head %s", sizes);
        add_attention(a, grid, name, head, flash);
        // Without flash attention no size has a kernel of its own, so the common ones stand for all.
        if (among(sizes, "64 80 96 128 256 512"))
            add_attention(a, grid, name, head, plain);
    }
}

Grid grid_of_every_kernel(Arena *a) {
    Grid grid = {0};
    for (size_t type = 0; type < GGUF_TYPE_COUNT; type++) {
        add_type(a, &grid, type, DENSE_PROBE, true);
        add_short_rows(a, &grid, type);
        add_type(a, &grid, type, EXPERT_PROBE, true);
    }
    add_head_sizes(a, &grid);
    size_t head = find_head(USUAL_HEAD, USUAL_HEAD);
    Strings caches = STRINGS("f32", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0");
    EACH (type, caches) {
        ScoreMode cached = flash;
        cached.id = cached.key_type = cached.value_type = *type;
        add_attention(a, &grid, format(a, "%s KV cache", *type), head, cached);
    }
    ScoreMode several = flash, deep = flash;
    several.id = "sequences";
    several.chunks = several.sequences = several.rows = SEQUENCES;
    add_attention(a, &grid, format(a, "%d sequences", SEQUENCES), head, several);
    deep.id = "long";
    deep.context = LONG_CONTEXT;
    deep.rows = LONG_ROWS;
    add_attention(a, &grid, format(a, "context %d", LONG_CONTEXT), head, deep);
    return grid;
}
