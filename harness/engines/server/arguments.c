#include "engines/server/arguments.h"

#include "base/json_write.h"
#include "engine/expected_args.h"
#include "engines/llama/flags.h"
#include "plan/setting.h"

#include <math.h>
#include <string.h>

// llama.cpp reads an underscore in a long flag as a hyphen.
static const char *flag_name(Arena *a, const char *word) {
    return replace_all(a, copy_n(a, word, strcspn(word, "=")), "_", "-");
}

// One flag and its values.
typedef struct {
    const char *name;
    Strings words;
} Use;
typedef LIST(Use) Uses;

static Uses uses_among(Arena *a, Strings arguments) {
    Uses uses = {0};
    bool value_is_due = false;
    EACH (word, arguments) {
        bool starts_use = looks_like_flag(*word) && !value_is_due;
        if (starts_use)
            PUSH(a, uses, (Use){.name = flag_name(a, *word)});
        if (uses.count)
            PUSH(a, LAST(uses).words, *word);
        value_is_due =
            starts_use && !contains(*word, "=") && llama_flag(LAST(uses).name)->value == TAKES_VALUE;
    }
    return uses;
}

Pairs server_flags(Arena *a, Strings arguments) {
    Pairs flags = {0};
    Uses uses = uses_among(a, arguments);
    EACH (use, uses) {
        const char *next = use->words.count > 1 ? use->words.at[1] : "true";
        PUSH(a, flags, (Pair){use->name, or_else(text_after(use->words.at[0], "="), next)});
    }
    return flags;
}

unsigned server_value_traits(Arena *a, Strings arguments, size_t index) {
    Uses uses = uses_among(a, (Strings){.at = arguments.at, .count = index + 1});
    return uses.count && LAST(uses).words.count > 1 ? llama_flag(LAST(uses).name)->traits : 0;
}

const char *server_flags_refusal(Arena *a, Pairs flags) {
    EACH (flag, flags)
        if (llama_flag(flag->key)->effect == REFUSED)
            return format(a, "leave out the server's %s: %s", flag->key, llama_flag(flag->key)->refusal);
    return NULL;
}

bool server_has_drafter(Pairs flags) {
    return llama_last_flag(flags, "-md") || contains(llama_flag_value(flags, "--spec-type"), "draft-");
}

int server_threads(Pairs flags) {
    double most = 0;
    EACH (flag, flags)
        if (llama_flag(flag->key)->traits & COUNTS_THREADS)
            most = fmax(most, leading_number(llama_flag_value(flags, flag->key)));
    return (int)fmin(most, 1e9);
}

Strings server_repeated_words(Arena *a, Strings arguments) {
    Strings words = {0};
    Uses uses = uses_among(a, arguments);
    EACH (use, uses)
        if (llama_flag(use->name)->effect == REPEATED)
            push_all(a, &words, use->words);
    return words;
}

const char *server_flag_for_cpu(Pairs flags, bool layers_are_known) {
    EACH (flag, flags) {
        unsigned traits = llama_flag(flag->key)->traits;
        bool is_last = flag == llama_last_flag(flags, flag->key);
        // "auto" and -1 let the server move to the CPU whatever does not fit.
        bool all_layers =
            layers_are_known || among(flag->value, "all -2") || leading_number(flag->value) >= 99;
        if ((traits & USES_CPU && !equal(flag->value, "0")) ||
            (traits & NAMES_DEVICE && is_last && equal(flag->value, "none")) ||
            (traits & COUNTS_LAYERS && is_last && !all_layers))
            return flag->key;
    }
    return NULL;
}

Strings server_arguments_of_benchmark(Arena *a, const Plan *plan, Strings *lost) {
    Strings words = {0};
    EACH (flag, plan->workloads.at[0].flags) {
        const LlamaFlag *row = llama_flag(flag->key);
        // These two flags are left out, since the harness already puts all layers on the GPU and chooses the
        // threads.
        bool is_implied = (row->traits & COUNTS_LAYERS && equal(flag->value, "-1")) ||
                          (equal(flag->key, "-t") &&
                           leading_number(flag->value) == member_number(plan->source, "max_threads"));
        if (is_implied)
            continue;
        if (row->traits & BENCH_PASSES_ON)
            push_all(a, &words,
                     STRINGS(flag->key, row == llama_flag("-fa") ? switch_word(flag->value) : flag->value));
        else
            PUSH(a, *lost, flag->key);
    }
    return words;
}

// Copies the plan's arms to the document, except for extra arms with llama-bench flags of their own, which a
// server's plan can't express. If such an arm would have been measured, its flags are added to *lost.
static void leave_out_arms_with_flags(Arena *a, const Plan *plan, const char *only_arms, Json *document,
                                      Strings *lost) {
    Json *kept = put_array(document, "extra_arms"), *arms = put_array(document, "arms");
    const Json *extra;
    cJSON_ArrayForEach (extra, member(plan->source, "extra_arms"))
        if (cJSON_GetArraySize(member(extra, "flags")))
            cJSON_DeleteItemFromObjectCaseSensitive(member(document, "samples"), member_text(extra, "name"));
        else
            put_copy(kept, NULL, extra);
    EACH (arm, plan->arms)
        if (!arm->flags.count)
            put_text(arms, NULL, arm->name);
        else if (!only_arms || has_string(split(a, only_arms, ','), arm->name))
            push_all(a, lost, words_of_flags(a, arm->flags));
}

Json *server_plan_from(Arena *a, const Plan *plan, const char *server, const char *only_arms) {
    bool is_ollama = equal(server, "ollama");
    Json *document = new_object(a), *workloads = put_array(document, "workloads");
    Strings kept = STRINGS("model", "rehearsal", "rounds", "samples", "shim", "env", "limits", "max_threads",
                           "build", "context", "context_may_shrink");
    EACH (key, kept)
        if (member(plan->source, *key) && !(is_ollama && equal(*key, "build")))
            put_copy(document, *key, member(plan->source, *key));
    put_text(document, "engine", "server");
    put_text(document, "server", server);
    put_bool(document, "stock_may_fail", true);

    Strings lost = {0};
    leave_out_arms_with_flags(a, plan, only_arms, document, &lost);
    int prompt = 0, generate = 0;
    EACH (workload, plan->workloads) {
        int *count = workload->prompt ? &prompt : &generate;
        if (*count || workload->depth || (workload->prompt && workload->generate))
            PUSH(a, lost, workload->name);
        else
            *count = workload->prompt + workload->generate;
        EACH (flag, workload->flags)
            if (!equal(pair_value(plan->workloads.at[0].flags, flag->key), flag->value))
                PUSH(a, lost, format(a, "the %s of %s", flag->key, workload->name));
    }
    put_number(put_object(workloads, NULL), "prompt", prompt ? prompt : 512);
    put_number(put_object(workloads, NULL), "generate", generate ? generate : 128);
    Strings arguments = server_arguments_of_benchmark(a, plan, &lost);
    put_strings(document, "arguments", is_ollama ? (Strings){0} : arguments);
    EACH (word, arguments)
        if (is_ollama && looks_like_flag(*word))
            PUSH(a, lost, *word);
    if (lost.count)
        inform("warning: %s can't use these settings of the plan %s: %s", server, plan->name,
               join(a, lost, ", "));
    return document;
}
