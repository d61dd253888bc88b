// Saves logits with llama-perplexity. Only the saved file shows whether that worked: the program exits 0 even
// on NaN or on a text that is too short, and recent builds often exit before their log is written.
#include "engines/llama/perplexity.h"

#include "base/path.h"
#include "engine/scorer.h"
#include "engines/llama/flags.h"

#include <math.h>

// llama-bench's defaults for -b and -ub.
enum { DEFAULT_BATCH = 2048, DEFAULT_ROWS = 512 };
// The shortest context that is scored. Two chunks of it are scored, which gives 126 positions.
enum { SHORT_CONTEXT = 128 };
// Nearly every real prompt ends in a batch that is not a multiple of 32 rows, and Metal has a separate kernel
// for that.
enum { RAGGED_ROWS = 45 };
// The batch size for ON_CPU_ROUNDED. Under 32 rows, llama.cpp uses its own 8-bit kernels instead of BLAS.
enum { ROUNDED_ROWS = 16 };

static int count_flag(const Workload *workload, const char *flag, int fallback) {
    double count = leading_number(llama_flag_value(workload->flags, flag));
    return count >= 1 && count < 1e9 ? (int)count : fallback;
}

static int most_rows(const Workload *workload) {
    return (int)fmin(count_flag(workload, "-b", DEFAULT_BATCH), count_flag(workload, "-ub", DEFAULT_ROWS));
}

static const char *cache_type(const Workload *workload, const char *flag) {
    const char *type = llama_flag_value(workload->flags, flag);
    return made_of(type, "_") && !equal(type, "f16") ? type : NULL;
}

static const char *part_of_name(Arena *a, const char *prefix, const char *value) {
    return value ? format(a, "-%s-%.12s", prefix, value) : "";
}

static ScoreMode mode_for(Arena *a, const Workload *workload, int rows, int tokens) {
    const char *attention = switch_word(llama_flag_value(workload->flags, "-fa"));
    int context = (int)fmin(MAX_SCORED_CONTEXT, fmax(SHORT_CONTEXT, tokens + tokens % 2));
    ScoreMode mode = {
        .context = context,
        .chunks = context == SHORT_CONTEXT ? 2 : 1,
        .sequences = 1,
        .rows = rows < context ? rows : context,
        .attention = among(attention, "on off auto") ? attention : NULL,
        .key_type = cache_type(workload, "-ctk"),
        .value_type = cache_type(workload, "-ctv"),
    };
    const char *cache =
        format(a, "%s%s", part_of_name(a, "k", mode.key_type), part_of_name(a, "v", mode.value_type));
    Buffer id = {.arena = a};
    buffer_add(&id, mode.rows == 1 ? "single" : "batched");
    if (mode.rows != 1 && mode.rows != DEFAULT_ROWS)
        buffer_addf(&id, "-ub%d", mode.rows);
    if (context != SHORT_CONTEXT && context != mode.rows)
        buffer_addf(&id, "-c%d", context);
    buffer_addf(&id, "%s%s", part_of_name(a, "fa", mode.attention), cache);
    mode.id = id.data;
    mode.reference = format(a, "c%d%s", context, cache);
    return mode;
}

ScoreMode llama_small_batch(Arena *a, const Plan *plan) {
    return mode_for(a, &plan->workloads.at[0], SMALL_BATCH, 0);
}

static void add_ragged_batch(Arena *a, const Plan *plan, ScoreModes *all) {
    const Workload *workload = plan->workloads.at;
    EACH (mode, *all)
        if (batch_shape(mode->rows) == RAGGED_BATCH)
            return;
    int most = most_rows(workload), rows = most > RAGGED_ROWS ? RAGGED_ROWS : most - (most == BATCH_TILE);
    if (batch_shape(rows) == RAGGED_BATCH)
        modes_add(a, all, mode_for(a, workload, rows, 0));
}

ScoreModes llama_modes(Arena *a, const Plan *plan) {
    ScoreModes all = {0};
    EACH (workload, plan->workloads) {
        int prompt = workload->prompt, tokens = workload->depth + prompt;
        int rows = (int)fmin(prompt, most_rows(workload));
        if (prompt)
            modes_add(a, &all, mode_for(a, workload, rows, tokens));
        // A prompt's last batch may be short enough to use different kernels.
        if (prompt && prompt % rows)
            modes_add(a, &all, mode_for(a, workload, prompt % rows, 0));
        if (workload->generate)
            modes_add(a, &all, mode_for(a, workload, 1, tokens + workload->generate));
    }
    if (!plan->workloads.count)
        return all;
    ScoreMode small = llama_small_batch(a, plan), late = small;
    modes_add(a, &all, small);
    add_ragged_batch(a, plan, &all);
    // The GPU driver may start to give wrong output during the rounds, so the cheapest mode is scored again
    // after them.
    late.repeats = small.id;
    late.id = format(a, "%s-late", small.id);
    modes_add(a, &all, late);
    return all;
}

static const char *unscored(Arena *a, const Plan *plan, Strings argv) {
    (void)a;
    (void)argv;
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags)
            if (!(llama_flag(flag->key)->traits & BENCH_CERTIFIES))
                return flag->key;
    return NULL;
}

static void add_attention(Arena *a, const StagedBuild *build, const char *setting, Strings *argv) {
    if (contains(help_line(a, build->scorer_help, "-fa"), "auto"))
        push_all(a, argv, STRINGS("-fa", setting));
    else if (equal(setting, "on"))
        PUSH(a, *argv, "-fa");
}

static void add_device_flags(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                             Strings *argv) {
    push_all(a, argv, STRINGS("-ub", format(a, "%d", mode->rows), "-ngl", "999"));
    bool auto_by_default = contains(help_line(a, build->help, "-fa"), "auto");
    add_attention(a, build, or_else(mode->attention, auto_by_default ? "auto" : "off"), argv);
    if (!plan->rehearsal || mode->model)
        add_log_level(a, build->scorer_help, argv);
}

static void add_cpu_flags(Arena *a, const StagedBuild *build, const ScoreMode *mode, ScorePath path,
                          Strings *argv) {
    // -ngl 0 alone would still send batches to the GPU.
    int rows = path == ON_CPU_ROUNDED ? ROUNDED_ROWS : mode->context;
    push_all(a, argv, STRINGS("-ub", format(a, "%d", rows), "-dev", "none", "-ngl", "0"));
    // Repacked weights would bypass BLAS, which is what gives the reference its float arithmetic.
    if (path == ON_CPU_FLOAT && contains(build->scorer_help, "--no-repack"))
        PUSH(a, *argv, "--no-repack");
    // A quantised V cache only works with flash attention.
    add_attention(a, build, mode->value_type ? "on" : "off", argv);
}

Strings llama_perplexity_command(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                                 ScorePath path, const char *text, const char *logits) {
    // When -b is several times the context, llama-perplexity computes that many chunks side by side.
    const char *context = format(a, "%d", mode->context);
    const char *batch = format(a, "%d", mode->context * (path == ON_DEVICE ? mode->sequences : 1));
    const char *model = pair_value(build->files, "model");
    Strings argv = {0};
    push_all(a, &argv,
             STRINGS(build->scorer, "-m", mode->model ? path_join(a, model, mode->model) : model, "-f", text,
                     "-c", context, "-b", batch, "--chunks", format(a, "%d", mode->chunks),
                     "--kl-divergence-base", logits));
    int threads = mode->model ? 1 : count_flag(&plan->workloads.at[0], "-t", build->threads);
    if (threads)
        push_all(a, &argv, STRINGS("-t", format(a, "%d", threads)));
    if (mode->key_type)
        push_all(a, &argv, STRINGS("-ctk", mode->key_type));
    if (mode->value_type)
        push_all(a, &argv, STRINGS("-ctv", mode->value_type));
    if (help_line(a, build->scorer_help, "-fit"))
        push_all(a, &argv, STRINGS("-fit", "off"));
    if (contains(build->scorer_help, "--no-warmup"))
        PUSH(a, argv, "--no-warmup");
    if (path == ON_DEVICE)
        add_device_flags(a, plan, build, mode, &argv);
    else
        add_cpu_flags(a, build, mode, path, &argv);
    return argv;
}

ExpectedArgs llama_perplexity_expected_args(Arena *a, const Plan *plan, const ScoreMode *mode,
                                            ScorePath path) {
    (void)plan;
    ExpectedArgs found = {.once = "-m -f -b --kl-divergence-base -t -fit --no-warmup -ub -fa -lv --no-repack",
                          .often = "-kvu"};
    PUSH(a, found.required, (Pair){"-c", format(a, "%d", mode->context)});
    PUSH(a, found.required, (Pair){"--chunks", format(a, "%d", mode->chunks)});
    PUSH(a, found.required, (Pair){"-ngl", path == ON_DEVICE ? "999" : "0"});
    PUSH(a, found.required,
         path == ON_DEVICE ? (Pair){"-ub", format(a, "%d", mode->rows)} : (Pair){"-dev", "none"});
    if (mode->key_type)
        PUSH(a, found.required, (Pair){"-ctk", mode->key_type});
    if (mode->value_type)
        PUSH(a, found.required, (Pair){"-ctv", mode->value_type});
    return found;
}

const Scorer llama_perplexity = {
    .text = LLAMA_PERPLEXITY_TEXT,
    .flag_variables = LLAMA_FLAG_VARIABLES,
    .modes = llama_modes,
    .unscored = unscored,
    .command = llama_perplexity_command,
    .expected_args = llama_perplexity_expected_args,
};
