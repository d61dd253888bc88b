// llama-perplexity as the scorer of a plan for llama-server. It is given those of the server's arguments that
// change the arithmetic.
#include "engines/server/scorer.h"

#include "engine/engine.h"
#include "engines/llama/flags.h"
#include "engines/llama/perplexity.h"
#include "engines/server/arguments.h"

// The modes of llama-bench, and one more that scores several sequences at once, as a server does for
// concurrent requests.
static ScoreModes server_modes(Arena *a, const Plan *plan) {
    ScoreModes all = llama_modes(a, plan);
    ScoreMode several = llama_small_batch(a, plan);
    several.id = format(a, "sequences-%d", SMALL_BATCH);
    several.reference = format(a, "%s-x%d", several.reference, SMALL_BATCH);
    several.chunks = several.sequences = SMALL_BATCH;
    PUSH(a, all, several);
    return all;
}

static const char *unscored_in_server(Arena *a, const Plan *plan, Strings argv) {
    Pairs flags = plan->workloads.at[0].flags;
    if (llama_last_flag(flags, "--mmproj") && !pair_value(plan->files, "image") &&
        !pair_value(plan->files, "projector"))
        return "--mmproj without --image";
    if (equal(llama_flag_value(flags, "-ub"), "0"))
        return "-ub 0";
    Strings given = {0};
    Pairs scorers = server_flags(a, argv);
    EACH (flag, scorers)
        PUSH(a, given, flag->key);
    EACH (flag, flags) {
        const LlamaFlag *row = llama_flag(flag->key);
        bool splits_tensors = row == llama_flag("-sm") && !among(flag->value, "none layer");
        // In an older bundle, the scorer may have run without this flag, because flags.def did not list it
        // yet. That matters only for flags that take a value. The other REPEATED flags only affect where data
        // is kept in memory.
        bool was_left_out = row->effect == REPEATED && row->value == TAKES_VALUE && argv.count &&
                            !has_string(given, flag->key);
        if (row->effect == UNCHECKED || row->effect == REFUSED || splits_tensors || was_left_out)
            return flag->key;
    }
    return NULL;
}

static Strings command_for_server(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                                  ScorePath path, const char *text, const char *logits) {
    Strings argv = llama_perplexity_command(a, plan, build, mode, path, text, logits);
    if (mode->model)
        return argv;
    Strings repeated = server_repeated_words(a, plan->command);
    // A server that chooses its own number of slots also gives them one unified KV cache, so the scorer does
    // the same.
    if (leading_number(llama_flag_value(plan->workloads.at[0].flags, "-np")) < 0)
        PUSH(a, repeated, "-kvu");
    EACH (word, repeated)
        PUSH(a, argv, with_files(a, *word, build->files));
    return argv;
}

static ExpectedArgs expected_args(Arena *a, const Plan *plan, const ScoreMode *mode, ScorePath path) {
    ExpectedArgs found = llama_perplexity_expected_args(a, plan, mode, path);
    found.often = format(a, "%s %s", found.often, join(a, server_repeated_words(a, plan->command), " "));
    return found;
}

const Scorer server_scorer = {
    .text = LLAMA_PERPLEXITY_TEXT,
    .flag_variables = LLAMA_FLAG_VARIABLES,
    .modes = server_modes,
    .unscored = unscored_in_server,
    .command = command_for_server,
    .expected_args = expected_args,
};
