// This file describes what past releases did, so that their bundles keep their meaning. It therefore uses
// none of the present release's tables, and its values and logic must never change.
#include "bundle/upgrade.h"

#include "engine/engine.h"

#include <math.h>

const PlanDefaults upgrade_plan_defaults = {
    .engine = "llama-bench",
    .rounds = 6,
    .samples = 3,
    .seed = 42,
    .full_stock = true,
    .shim = {.family_max = 1009, .threadgroup_memory = 65536},
    .limits = {.swap_out_mib = 16,
               .swap_in_mib = 256,
               .other_cpu_cores = 0.75,
               .gpu_percent = 25,
               .other_vms = 0,
               .kld = 0.02,
               .retries = 2,
               .calm_seconds = 120,
               .timeout_seconds = 1800},
};

static bool was_a_servers(const Plan *plan) {
    return equal(plan->engine->name, "server");
}

// Format 1 kept no logits. Each arm's scorer printed its own divergence from a CPU reference.
static void read_reported_figure(Arena *a, Process *process) {
    const char *label = "Mean    KLD:",
               *figure = or_else(text_after(process->out, label), text_after(process->err, label));
    if (process->kind != KIND_SCORE || !figure)
        return;
    double *divergence = NEW(a, double, 1);
    *divergence = fabs(leading_number(figure));
    process->reported = divergence;
}

// Formats 2 and 3 did not store their modes. The next functions derive them from the plan, as those releases
// did.

static const char *last_value(const Workload *workload, const char *spellings) {
    const char *value = NULL;
    EACH (flag, workload->flags)
        value = among(flag->key, spellings) ? flag->value : value;
    return value;
}

static double batch_of(const Workload *workload, const char *spellings, double usual) {
    double rows = leading_number(last_value(workload, spellings));
    return rows >= 1 && rows < 1e9 ? floor(rows) : usual;
}

static const char *cache_of(const Workload *workload, const char *spellings) {
    const char *type = last_value(workload, spellings);
    return made_of(type, "_") && !equal(type, "f16") ? type : NULL;
}

static ScoreMode old_mode(Arena *a, const Workload *workload, int rows, int tokens) {
    const char *attention = last_value(workload, "-fa --flash-attn");
    ScoreMode mode = {.context = (int)fmin(2304, fmax(128, tokens + tokens % 2)),
                      .sequences = 1,
                      .attention = among(attention, "1 on true enabled")      ? "on"
                                   : among(attention, "0 off false disabled") ? "off"
                                   : among(attention, "-1 auto")              ? "auto"
                                                                              : NULL,
                      .key_type = cache_of(workload, "-ctk --cache-type-k"),
                      .value_type = cache_of(workload, "-ctv --cache-type-v")};
    mode.chunks = mode.context == 128 ? 2 : 1;
    mode.rows = rows < mode.context ? rows : mode.context;
    const char *cache = format(a, "%s%s", mode.key_type ? format(a, "-k-%.12s", mode.key_type) : "",
                               mode.value_type ? format(a, "-v-%.12s", mode.value_type) : "");
    mode.reference = format(a, "c%d%s", mode.context, cache);
    mode.id = format(a, "%s%s%s%s",
                     mode.rows == 1     ? "single"
                     : mode.rows == 512 ? "batched"
                                        : format(a, "batched-ub%d", mode.rows),
                     mode.context == 128 || mode.context == mode.rows ? "" : format(a, "-c%d", mode.context),
                     mode.attention ? format(a, "-fa-%s", mode.attention) : "", cache);
    return mode;
}

static void add_old_modes(Arena *a, const Plan *plan, ScoreModes *modes) {
    EACH (w, plan->workloads) {
        int rows = (int)fmin(
            w->prompt, fmin(batch_of(w, "-b --batch-size", 2048), batch_of(w, "-ub --ubatch-size", 512)));
        if (rows)
            modes_add(a, modes, old_mode(a, w, rows, w->depth + w->prompt));
        if (rows && w->prompt % rows)
            modes_add(a, modes, old_mode(a, w, w->prompt % rows, 0));
        if (w->generate)
            modes_add(a, modes, old_mode(a, w, 1, w->depth + w->prompt + w->generate));
    }
    ScoreMode four = old_mode(a, plan->workloads.at, 4, 0);
    modes_add(a, modes, four);
    four.id = "sequences-4";
    four.reference = format(a, "%s-x4", four.reference);
    four.chunks = four.sequences = 4;
    if (was_a_servers(plan))
        modes_add(a, modes, four);
}

// The grid of kernels in format 3, which had no kernel tests.

static const char *const old_types = "F32 F16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K IQ1_S IQ1_M "
                                     "IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S IQ4_NL IQ4_XS",
                         *const old_recent_types = "BF16 MXFP4 Q1_0";

static void add_old_model(Arena *a, GridCell *cell, ScoreMode mode, const char *model) {
    mode.model = format(a, "%s.gguf", model);
    mode.is_mixed = starts_with(model, "mixed");
    mode.id = mode.reference = slug(a, format(a, "%s %s", model, mode.id));
    PUSH(a, cell->modes, mode);
}

static GridCell old_type_cell(Arena *a, const char *type, bool experts, const char *shape, int rows) {
    GridCell cell = {.kernel = experts ? format(a, "%s experts", type) : type,
                     .shape = shape,
                     .table = "Type",
                     .row = type,
                     .column = experts ? format(a, "Experts, %s", shape) : shape};
    ScoreMode mode = {
        .id = shape, .context = 128, .chunks = 1, .rows = rows, .sequences = 1, .attention = "off"};
    add_old_model(a, &cell, mode, among(type, old_recent_types) ? "mixed-recent" : "mixed");
    add_old_model(a, &cell, mode, experts ? format(a, "%s-experts-on-Q4_0", type) : type);
    return cell;
}

static ScoreMode old_attention(const char *id, int context, int sequences, int rows, const char *attention,
                               const char *cache) {
    return (ScoreMode){.id = id,
                       .context = context,
                       .chunks = sequences,
                       .rows = rows,
                       .sequences = sequences,
                       .attention = attention,
                       .key_type = cache,
                       .value_type = cache};
}

static GridCell old_attention_cell(Arena *a, const char *name, const char *head, ScoreMode mode) {
    GridCell cell = {.kernel = name,
                     .shape = format(a, "flash attention %s", mode.attention),
                     .table = "Attention",
                     .row = name,
                     .column = format(a, "Flash attention %s", mode.attention)};
    mode.id = format(a, "%s fa %s", mode.id, mode.attention);
    add_old_model(a, &cell, mode, format(a, "head-%s-on-Q4_0", head));
    return cell;
}

static Grid old_grid(Arena *a) {
    Grid grid = {0};
    Strings types = split(a, format(a, "%s %s", old_types, old_recent_types), ' '),
            heads = STRINGS("64", "80", "96", "128", "256", "512");
    EACH (type, types)
        for (int experts = 0; experts < 2; experts++) {
            PUSH(a, grid, old_type_cell(a, *type, experts, "1 row", 1));
            PUSH(a, grid, old_type_cell(a, *type, experts, "4 rows", 4));
            PUSH(a, grid, old_type_cell(a, *type, experts, "batch", 128));
        }
    EACH (head, heads) {
        const char *name = format(a, "head %s", *head);
        PUSH(a, grid, old_attention_cell(a, name, *head, old_attention("", 128, 1, 112, "on", NULL)));
        PUSH(a, grid, old_attention_cell(a, name, *head, old_attention("", 128, 1, 112, "off", NULL)));
    }
    PUSH(a, grid,
         old_attention_cell(a, "q8_0 KV cache", "128", old_attention("q8_0", 128, 1, 112, "on", "q8_0")));
    PUSH(a, grid,
         old_attention_cell(a, "q4_0 KV cache", "128", old_attention("q4_0", 128, 1, 112, "on", "q4_0")));
    PUSH(a, grid,
         old_attention_cell(a, "4 sequences", "128", old_attention("sequences", 128, 4, 4, "on", NULL)));
    PUSH(a, grid,
         old_attention_cell(a, "context 4352", "128", old_attention("long", 4352, 1, 1084, "on", NULL)));
    return grid;
}

void upgrade(Arena *a, Record *record) {
    // This is done for every format, since a run of format 1 that a later release resumed still has
    // KIND_SCORE processes.
    EACH (process, record->untimed)
        read_reported_figure(a, process);
    if (record->format >= 4)
        return;
    // If the stock arm could not run, these formats removed it from the plan and kept only its failed trials.
    EACH (trial, record->trials)
        record->plan.stock_is_unable |= equal(trial->arm, "stock") && !plan_role(&record->plan, STOCK);
    record->splits_were_not_asked = true;
    record->id_covers_secrets = record->format == 3;
    if (equal(record->plan.engine->name, "kernels")) {
        record->grid = old_grid(a);
        record->modes = grid_modes(a, record->grid);
    } else if (record->plan.workloads.at && among(record->plan.runner, "llama-bench llama-server")) {
        add_old_modes(a, &record->plan, &record->modes);
    }
}

const char *upgrade_as_counted(Record *record, int rules) {
    record->counts_first_token = record->format < 3 && rules < 3 && was_a_servers(&record->plan);
    return record->counts_first_token
               ? "the release that made it counted the first token, which comes with the prompt, in a "
                 "server's rate of generation. Today's figure leaves it out, and is lower"
               : NULL;
}

const char *upgrade_why_not_resumed(const Record *record) {
    return record->format < 3 && was_a_servers(&record->plan)
               ? "its release sent the server other requests. Delete the folder, and start again"
               : NULL;
}
