// The grid that `run kernels` tests: every type of weight at every batch shape, and every kind of attention.
#include "engines/kernels/every_kernel.h"

#include "outputs/kernels/grid.h"

enum { SEQUENCES = 4 };
// Flash attention has one kernel for batches of under 20 rows, and another for larger ones. These batch sizes
// leave a last batch of 16 rows, so one pass over the context uses both.
enum { BOTH_KERNELS = GRID_CONTEXT - 16, LONG_CONTEXT = 4352, LONG_ROWS = (LONG_CONTEXT - 16) / 4 };

static void add_short_rows(Arena *a, Grid *grid, size_t type) {
    const char *name = gguf_types[type].name;
    GridCell cell = {
        .kernel = name, .shape = "short rows", .table = "Type", .row = name, .column = "short rows"};
    int rows = grid_rows(RAGGED_BATCH);
    PUSH(a, cell.rests_on, "F16");
    grid_add_mode(
        a, &cell,
        (ScoreMode){
            .id = "", .context = 2 * rows, .chunks = 1, .rows = rows, .sequences = 1, .attention = "off"},
        SHORT_ROW_TEST, type);
    if (cell.modes.count)
        PUSH(a, *grid, cell);
}

static void add_attention(Arena *a, Grid *grid, const char *name, size_t head, ScoreMode mode) {
    GridCell cell = {.kernel = name,
                     .shape = format(a, "flash attention %s", mode.attention),
                     .table = ATTENTION_TABLE,
                     .row = name,
                     .column = format(a, "Flash attention %s", mode.attention)};
    PUSH(a, cell.rests_on, "F16");
    mode.id = format(a, "%s fa %s", or_else(mode.id, ""), mode.attention);
    // The mixed model does more than save time. A faulty kernel has been seen to pass its own kernel test,
    // and yet give NaN in the mixed model.
    grid_add_mode(a, &cell, mode, MIXED_ATTENTION, head);
    grid_add_mode(a, &cell, mode, ATTENTION_TEST, head);
    PUSH(a, *grid, cell);
}

static const ScoreMode flash = {
    .context = GRID_CONTEXT, .chunks = 1, .rows = BOTH_KERNELS, .sequences = 1, .attention = "on"};

static void add_head_sizes(Arena *a, Grid *grid) {
    ScoreMode plain = flash;
    plain.attention = "off";
    for (size_t head = 0; head < HEAD_SIZE_COUNT; head++) {
        HeadSize size = kernel_head_sizes[head];
        const char *sizes =
            size.key == size.value ? format(a, "%u", size.key) : format(a, "%u/%u", size.key, size.value);
        const char *name = format(a, "head %s", sizes);
        add_attention(a, grid, name, head, flash);
        // Without flash attention all head sizes share one kernel, so testing the common sizes is enough.
        if (among(sizes, "64 80 96 128 256 512"))
            add_attention(a, grid, name, head, plain);
    }
}

Grid grid_of_every_kernel(Arena *a) {
    Grid grid = {0};
    for (size_t type = 0; type < GGUF_TYPE_COUNT; type++) {
        grid_add_type(a, &grid, type, DENSE_TEST, true);
        add_short_rows(a, &grid, type);
        grid_add_type(a, &grid, type, EXPERT_TEST, true);
    }
    add_head_sizes(a, &grid);
    size_t head = grid_find_head(USUAL_HEAD, USUAL_HEAD);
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
