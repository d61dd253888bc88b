#include "outputs/kernels/grid.h"

#include "store/kernel_models.h"

static const struct {
    const char *name;
    int rows;
} shapes[BATCH_SHAPE_COUNT] = {[ONE_ROW] = {"1 row", 1},
                               [FEW_ROWS] = {"4 rows", 4},
                               [RAGGED_BATCH] = {"77 rows", 77},
                               [WHOLE_BATCH] = {"batch", 512}};

int grid_rows(BatchShape shape) {
    return shapes[shape].rows;
}

void grid_add_mode(Arena *a, GridCell *cell, ScoreMode mode, KernelModelKind kind, size_t index) {
    mode.model = kernel_model_name(a, kind, index);
    if (!mode.model)
        return;
    mode.is_mixed = kind == MIXED_TYPES || kind == MIXED_ATTENTION;
    mode.is_kernel_test = !mode.is_mixed;
    mode.id = mode.reference = slug(a, format(a, "%s %s", without_suffix(a, mode.model, ".gguf"), mode.id));
    PUSH(a, cell->modes, mode);
}

void grid_add_type(Arena *a, Grid *grid, size_t type, KernelModelKind kind, bool with_mixed) {
    const char *name = gguf_types[type].name;
    bool has_experts = kind == EXPERT_TEST;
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
                          .context = rows > GRID_CONTEXT ? rows : GRID_CONTEXT,
                          .chunks = 1,
                          .rows = rows,
                          .sequences = 1,
                          .attention = "off"};
        if (with_mixed)
            grid_add_mode(a, &cell, mode, MIXED_TYPES, type);
        // A kernel test's matrix product is computed only for the scored half of the context, so that half
        // must hold a whole batch.
        mode.context = 2 * rows > GRID_CONTEXT ? 2 * rows : GRID_CONTEXT;
        grid_add_mode(a, &cell, mode, kind, type);
        PUSH(a, *grid, cell);
    }
}

Grid grid_of_types(Arena *a, const GgufContents *model) {
    Grid grid = {0};
    for (size_t type = 0; type < GGUF_TYPE_COUNT; type++) {
        if (!model || has_string(model->dense, gguf_types[type].name))
            grid_add_type(a, &grid, type, DENSE_TEST, false);
        if (!model || has_string(model->experts, gguf_types[type].name))
            grid_add_type(a, &grid, type, EXPERT_TEST, false);
    }
    return grid;
}

size_t grid_find_head(unsigned key, unsigned value) {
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
        size_t head = grid_find_head(model->keys[i], model->values[i]);
        // Flash attention has no kernel for a head size that is not listed. Without flash attention all sizes
        // share one kernel, so the usual size can stand in.
        if (head == HEAD_SIZE_COUNT && !mode.value_type)
            mode.attention = "off";
        head = head == HEAD_SIZE_COUNT ? grid_find_head(USUAL_HEAD, USUAL_HEAD) : head;
        const char *name = format(a, "head %u", kernel_head_sizes[head].key);
        GridCell cell = {.kernel = name, .shape = id, .table = table, .row = name, .column = id};
        grid_add_mode(a, &cell, mode, ATTENTION_TEST, head);
        PUSH(a, *grid, cell);
    }
}
