// Every type of weight and shape of attention, each on a generated model. Nothing is timed.
#include "engine/engine.h"
#include "engine/llama_perplexity.h"
#include "store/kernel_models.h"

enum { CONTEXT = 128, SEQUENCES = 4, USUAL_HEAD = 3 };
// Attention has one kernel for under 20 rows and one for more. A context that ends in 16 rows takes both.
enum { BOTH_KERNELS = CONTEXT - 16, LONG_CONTEXT = 4352, LONG_ROWS = (LONG_CONTEXT - 16) / 4 };

static void add_mode(Arena *a, GridCell *cell, ScoreMode mode, KernelModelKind kind, size_t index,
                     size_t carrier) {
    mode.model = kernel_model_name(a, kind, index, carrier);
    mode.is_mixed = kind == MODEL_MIXED;
    mode.id = mode.reference = slug(a, format(a, "%s %s", without_suffix(a, mode.model, ".gguf"), mode.id));
    PUSH(a, cell->modes, mode);
}

static void add_type(Arena *a, Grid *grid, size_t type, KernelModelKind kind) {
    static const struct {
        const char *name;
        int rows;
    } shapes[] = {{"1 row", 1}, {"4 rows", 4}, {"batch", CONTEXT}};
    const char *name = gguf_types[type].name, *ending = kind == MODEL_EXPERTS ? " experts" : "";
    for (size_t i = 0; i < COUNT(shapes); i++) {
        GridCell cell = {.kernel = format(a, "%s%s", name, ending),
                         .shape = shapes[i].name,
                         .table = "Type",
                         .row = name,
                         .column =
                             format(a, "%s%s", kind == MODEL_EXPERTS ? "Experts, " : "", shapes[i].name)};
        ScoreMode mode = {.id = shapes[i].name,
                          .context = CONTEXT,
                          .chunks = 1,
                          .rows = shapes[i].rows,
                          .sequences = 1,
                          .attention = "off"};
        add_mode(a, &cell, mode, MODEL_MIXED, type, 0);
        for (size_t carrier = 0; carrier < (kind == MODEL_EXPERTS ? CARRIER_COUNT : 1); carrier++)
            add_mode(a, &cell, mode, kind, type, carrier);
        PUSH(a, *grid, cell);
    }
}

static void add_attention(Arena *a, Grid *grid, const char *name, size_t head, ScoreMode mode) {
    GridCell cell = {.kernel = name,
                     .shape = format(a, "flash attention %s", mode.attention),
                     .table = "Attention",
                     .row = name};
    cell.column = format(a, "Flash attention %s", mode.attention);
    mode.id = format(a, "%s fa %s", or_else(mode.id, ""), mode.attention);
    for (size_t carrier = 0; carrier < CARRIER_COUNT; carrier++)
        add_mode(a, &cell, mode, MODEL_HEAD, head, carrier);
    PUSH(a, *grid, cell);
}

static Grid kernels_grid(Arena *a) {
    Grid grid = {0};
    for (size_t type = 0; type < GGUF_TYPE_COUNT; type++) {
        add_type(a, &grid, type, MODEL_DENSE);
        add_type(a, &grid, type, MODEL_EXPERTS);
    }
    const ScoreMode usual = {
        .context = CONTEXT, .chunks = 1, .rows = BOTH_KERNELS, .sequences = 1, .attention = "on"};
    ScoreMode plain = usual, several = usual, deep = usual;
    plain.attention = "off";
    for (size_t head = 0; head < HEAD_SIZE_COUNT; head++) {
        add_attention(a, &grid, format(a, "head %u", kernel_head_sizes[head]), head, usual);
        add_attention(a, &grid, format(a, "head %u", kernel_head_sizes[head]), head, plain);
    }
    Strings caches = STRINGS("q8_0", "q4_0");
    EACH (type, caches) {
        ScoreMode cached = usual;
        cached.id = cached.key_type = cached.value_type = *type;
        add_attention(a, &grid, format(a, "%s KV cache", *type), USUAL_HEAD, cached);
    }
    several.id = "sequences";
    several.chunks = several.sequences = several.rows = SEQUENCES;
    add_attention(a, &grid, format(a, "%d sequences", SEQUENCES), USUAL_HEAD, several);
    deep.id = "long";
    deep.context = LONG_CONTEXT;
    deep.rows = LONG_ROWS;
    add_attention(a, &grid, format(a, "context %d", LONG_CONTEXT), USUAL_HEAD, deep);
    return grid;
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    if (!equal(plan->model, "kernels"))
        json_fail(r, plan->source, "the kernels engine takes \"model\": \"kernels\"");
}

static BuildSpec build_spec(const Plan *plan) {
    return engine_llama_bench.build_spec(plan);
}

static const Scorer scorer = {.text = LLAMA_PERPLEXITY_TEXT,
                              .flag_variables = LLAMA_FLAG_VARIABLES,
                              .grid = kernels_grid,
                              .command = llama_perplexity_command,
                              .planned = llama_perplexity_planned};

const Engine engine_kernels = {
    .name = "kernels",
    .plan_keys = "",
    .read_plan = read_plan,
    .is_untimed = true,
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .scorer = &scorer,
    .build_spec = build_spec,
};
