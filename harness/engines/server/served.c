// The harness passes the server a setting only if the user has not set it, by an argument or a variable. It
// never sets the number of slots, so by default all slots share one context, and -c is the size that one
// request may use.
#include "engines/server/served.h"

#include "engines/llama/bench.h"
#include "engines/llama/flags.h"
#include "engines/server/arguments.h"

#include <math.h>

bool measures_server(const Plan *plan) {
    return plan->engine == &engine_server;
}

const char *served_program(const Plan *plan) {
    return measures_server(plan) ? plan->runner : USUAL_SERVER;
}

bool is_served_by_ollama(const Plan *plan) {
    return equal(plan->runner, "ollama");
}

static Strings own_arguments(Arena *a, const Plan *plan) {
    return measures_server(plan) ? plan->command : server_arguments_of_benchmark(a, plan, &(Strings){0});
}

// The user's value for a setting, from its flag or else from its variable. NULL if neither is set.
static const char *own_setting(Arena *a, const Plan *plan, const char *flag, const char *variable) {
    return or_else(llama_flag_value(server_flags(a, own_arguments(a, plan)), flag),
                   pair_value(plan->core[UNLOCKED].env, variable));
}

const char *served_name(Arena *a, const Plan *plan) {
    const char *alias = own_setting(a, plan, "--alias", "LLAMA_ARG_ALIAS");
    return or_else(alias, or_else(member_text(plan->source, "served_name"), plan->model));
}

extern const struct BuildKind installed_ollama;

BuildSpec served_build_spec(const Plan *plan) {
    if (is_served_by_ollama(plan))
        return (BuildSpec){.kind = &installed_ollama, .program = served_program(plan)};
    return (BuildSpec){.kind = &llama_build,
                       .program = served_program(plan),
                       .scorer = "llama-perplexity",
                       .has_releases = true,
                       .has_help = true};
}

int served_threads(const Plan *plan, const StagedBuild *build) {
    return (int)fmin(build->threads, member_number(plan->source, "max_threads"));
}

// Returns how many slots the context is divided among. It is 1 unless the user asked for several slots
// without a unified KV cache.
static int separate_slots(Arena *a, const Plan *plan) {
    double slots = leading_number(own_setting(a, plan, "-np", "LLAMA_ARG_N_PARALLEL"));
    return slots > 1 && slots < (double)MAX_CONTEXT && !own_setting(a, plan, "-kvu", "LLAMA_ARG_KV_UNIFIED")
               ? (int)slots
               : 1;
}

int served_own_context(Arena *a, const Plan *plan) {
    double tokens = leading_number(is_served_by_ollama(plan)
                                       ? pair_value(plan->core[UNLOCKED].env, "OLLAMA_CONTEXT_LENGTH")
                                       : own_setting(a, plan, "-c", "LLAMA_ARG_CTX_SIZE"));
    if (tokens == 0)
        return MAX_CONTEXT;
    return tokens > 0 ? (int)fmin(MAX_CONTEXT, tokens / separate_slots(a, plan)) : 0;
}

const char *served_logged_context(const char *log) {
    return or_else(text_after(log, "new slot, n_ctx = "), text_after(log, "new slot n_ctx_slot = "));
}

Strings served_script_words(Arena *a, const Plan *plan, const StagedBuild *build, const char *task,
                            int context) {
    Strings argv = {0}, keys = STRINGS("--api-key", "--api-key-file"),
            layers = STRINGS("adapter", "projector");
    push_all(a, &argv,
             STRINGS("/bin/sh", build->script, served_program(plan), build->program,
                     pair_value(build->files, "model"), task, format(a, "%d", context)));
    EACH (name, keys) {
        const char *value = llama_flag_value(server_flags(a, plan->command), *name);
        if (value)
            push_all(a, &argv, STRINGS(*name, with_files(a, value, build->files)));
    }
    PUSH(a, argv, "--");
    EACH (layer, layers)
        if (is_served_by_ollama(plan) && pair_value(build->files, *layer))
            PUSH(a, argv, pair_value(build->files, *layer));
    return argv;
}

static void add_context(Arena *a, const Plan *plan, const StagedBuild *build, int context, Strings *argv) {
    int slots = separate_slots(a, plan);
    bool shares = slots > 1 && contains(build->help, "-kvu") && !has_string(plan->command, "-no-kvu") &&
                  !has_string(plan->command, "--no-kv-unified");
    push_all(a, argv, STRINGS("-c", format(a, "%.0f", (double)context * (shares ? 1 : slots))));
    if (shares)
        PUSH(a, *argv, "-kvu");
}

Strings served_command(Arena *a, const Plan *plan, const StagedBuild *build, ServedWork work) {
    Strings argv = served_script_words(a, plan, build, work.only_checks ? "fill" : "serve", work.context);
    if (is_served_by_ollama(plan))
        return argv;
    bool turns_off = work.without_flash_attention && contains(help_line(a, build->help, "-fa"), "auto");
    int threads = served_threads(plan, build);
    const struct {
        const char *flag, *variable, *value;
    } defaults[] = {
        {"-ngl", "LLAMA_ARG_N_GPU_LAYERS", "999"},
        {"--alias", "LLAMA_ARG_ALIAS", served_name(a, plan)},
        {"-t", "LLAMA_ARG_THREADS", threads ? format(a, "%d", threads) : NULL},
        {"-fa", "LLAMA_ARG_FLASH_ATTN", turns_off ? "off" : NULL},
    };
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (defaults[i].value && !own_setting(a, plan, defaults[i].flag, defaults[i].variable))
            push_all(a, &argv, STRINGS(defaults[i].flag, defaults[i].value));
    if (!served_own_context(a, plan))
        add_context(a, plan, build, work.context, &argv);
    add_log_level(a, build->help, &argv);
    Strings words = own_arguments(a, plan);
    EACH (word, words)
        PUSH(a, argv, with_files(a, *word, build->files));
    return argv;
}

ExpectedArgs served_expected_args(Arena *a, const Plan *plan) {
    return (ExpectedArgs){.last_words = own_arguments(a, plan),
                          .once = "--api-key --api-key-file -- -ngl --alias -t -fa -c -kvu -lv"};
}

bool was_timed_without_flash_attention(const Judgement *j) {
    size_t rows = 0, without = 0;
    EACH (trial, j->trials)
        EACH (row, trial->output.rows) {
            rows++;
            without += equal(switch_word(pair_value(row->settings, "flash_attn")), "off");
        }
    return rows && rows == without;
}
