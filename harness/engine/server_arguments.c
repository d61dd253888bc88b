#include "engine/server_arguments.h"

#include "base/json_write.h"
#include "engine/llama_flags.h"

#include <math.h>
#include <string.h>

static bool is_flag(const char *word) {
    return *word == '-' && word[1] && !is_digit(word[1]) && word[1] != '.';
}

// llama.cpp reads an underscore in a long flag as a hyphen.
static const char *flag_name(Arena *a, const char *word) {
    return replace_all(a, copy_n(a, word, strcspn(word, "=")), "_", "-");
}

Pairs server_flags(Arena *a, Strings arguments) {
    Pairs flags = {0};
    EACH (word, arguments) {
        if (!is_flag(*word))
            continue;
        const char *next = word < &LAST(arguments) && !is_flag(word[1]) ? word[1] : "true";
        PUSH(a, flags, (Pair){flag_name(a, *word), or_else(text_after(*word, "="), next)});
    }
    return flags;
}

// The last flag that is one of `spellings`, as llama.cpp takes a flag that is given twice; or NULL.
static const Pair *last_flag(Pairs flags, const char *spellings) {
    const Pair *last = NULL;
    EACH (flag, flags)
        last = among(flag->key, spellings) ? flag : last;
    return last;
}

const char *server_flag(Pairs flags, const char *spellings) {
    const Pair *flag = last_flag(flags, spellings);
    return flag ? flag->value : NULL;
}

static const char *why_refused(const char *flag) {
    if (among(flag, "-m --model --models-dir --models-preset"))
        return "name the model before --serve";
    if (among(flag, "--host --port --reuse-port --api-prefix --ssl-key-file --ssl-cert-file"))
        return "metalproof runs the server on a loopback port of its own. `metalproof serve --port` chooses "
               "yours";
    bool is_preset =
        (ends_with(flag, "-default") && !equal(flag, "--spec-default")) || starts_with(flag, "--fim-qwen-");
    if (is_preset ||
        among(
            flag,
            "-hf -hfr --hf-repo -hff --hf-file -mu --model-url -dr --docker-repo -hfd -hfrd --hf-repo-draft "
            "--spec-draft-hf -mmu --mmproj-url -hfv -hfrv --hf-repo-v -hffv --hf-file-v"))
        return "what the server downloads is not pinned. Download the file, and name that";
    return among(flag, "--log-disable --log-file") ? "metalproof reads the server's log from stderr" : NULL;
}

const char *server_flags_refusal(Arena *a, Pairs flags) {
    EACH (flag, flags)
        if (why_refused(flag->key))
            return format(a, "leave out the server's %s: %s", flag->key, why_refused(flag->key));
    return NULL;
}

bool server_has_drafter(Pairs flags) {
    return server_flag(flags, "-md --model-draft --spec-draft-model") ||
           contains(server_flag(flags, "--spec-type"), "draft-");
}

int server_threads(Pairs flags) {
    Strings kinds = STRINGS("-t --threads", "-tb --threads-batch", "-td --threads-draft --spec-draft-threads",
                            "-tbd --threads-batch-draft --spec-draft-threads-batch");
    double most = 0;
    EACH (spellings, kinds)
        most = fmax(most, leading_number(server_flag(flags, *spellings)));
    return (int)fmin(most, 1e9);
}

static bool starts_with_any(const char *flag, Strings starts) {
    EACH (start, starts)
        if (starts_with(flag, *start))
            return true;
    return false;
}

bool server_flag_is_repeated(const char *flag) {
    return starts_with_any(flag, STRINGS("--rope-", "--yarn-")) ||
           among(flag, "--control-vector --control-vector-scaled --control-vector-layer-range --lora "
                       "--lora-scaled --override-kv -nkvo --no-kv-offload -nr --no-repack -ot "
                       "--override-tensor -cmoe --cpu-moe -ncmoe --n-cpu-moe --no-op-offload");
}

Strings server_repeated_words(Arena *a, Strings arguments) {
    Strings words = {0};
    bool is_repeated = false;
    EACH (word, arguments) {
        is_repeated = is_flag(*word) ? server_flag_is_repeated(flag_name(a, *word)) : is_repeated;
        if (is_repeated)
            PUSH(a, words, *word);
    }
    return words;
}

const char *server_flag_for_cpu(Pairs flags, bool layers_are_known) {
    // Each of these adds to the earlier ones, so a later one undoes nothing.
    EACH (flag, flags)
        if (!equal(flag->value, "0") &&
            among(flag->key,
                  "-nkvo --no-kv-offload --no-mmproj-offload -ot --override-tensor -cmoe --cpu-moe "
                  "-ncmoe --n-cpu-moe -otd --override-tensor-draft --spec-draft-override-tensor -cmoed "
                  "--cpu-moe-draft --spec-draft-cpu-moe -ncmoed --n-cpu-moe-draft --spec-draft-ncmoe "
                  "--spec-draft-n-cpu-moe"))
            return flag->key;
    Strings devices = STRINGS("-dev --device", "-devd --device-draft --spec-draft-device");
    EACH (spellings, devices)
        if (equal(server_flag(flags, *spellings), "none"))
            return last_flag(flags, *spellings)->key;
    Strings layers = STRINGS("-ngl --gpu-layers --n-gpu-layers",
                             "-ngld --gpu-layers-draft --n-gpu-layers-draft --spec-draft-ngl");
    EACH (spellings, layers) {
        const Pair *flag = last_flag(flags, *spellings);
        // "auto" and -1 let the server move to the CPU whatever does not fit.
        if (flag && !layers_are_known && !among(flag->value, "all -2") &&
            !(leading_number(flag->value) >= 99))
            return flag->key;
    }
    return NULL;
}

bool server_flag_is_covered(const Pair *setting) {
    static const char *const in_modes =
        "-fa --flash-attn -b --batch-size -ub --ubatch-size -ctk --cache-type-k -ctv --cache-type-v";
    static const char *const resources =
        "-t -tb -C -Cr -Cb -Crb -ngl --gpu-layers --n-gpu-layers -c --ctx-size -np --parallel -cb "
        "--cont-batching -nocb --no-cont-batching -kvu --kv-unified -no-kvu --no-kv-unified --swa-full "
        "--mlock --mmap --no-mmap -dio --direct-io -ndio --no-direct-io --load-mode --numa -cram -ctxcp "
        "--swa-checkpoints -cpent --checkpoint-every-n-tokens --keep --context-shift --no-context-shift "
        "--warmup --no-warmup --check-tensors -dt --defrag-thold";
    // A Mac has one GPU, and these ask for what the scorer does anyway.
    static const char *const defaults =
        "-dev --device -mg --main-gpu -ts --tensor-split -kvo --kv-offload --repack --op-offload";
    static const char *const sampling =
        "-s --seed -n --predict --n-predict --temp --temperature --min-p --samplers --sampler-seq "
        "--sampling-seq --presence-penalty --frequency-penalty --ignore-eos -l --logit-bias";
    // A drafter only proposes, and a projector is checked by the reply to the picture.
    static const char *const helpers =
        "-md --model-draft -ngld -td -tbd -Cd -Crd -Cbd -cd -devd -ctkd -ctvd -otd -cmoed -ncmoed -mm";
    static const char *const serving =
        "-a --alias --tags --path --media-path --jinja --no-jinja -rea --metrics --props --slots --no-slots "
        "-to --timeout -sps --offline -hft --hf-token -v --verbose --verbose-prompt -lv --verbosity --perf "
        "--no-perf --prefill-assistant --no-prefill-assistant --skip-chat-parsing --no-skip-chat-parsing";
    Strings families = STRINGS(
        "--threads", "--cpu-mask", "--cpu-range", "--cpu-strict", "--prio", "--poll", "-fit", "--fit",
        "--cache-r", "--cache-prompt", "--cache-idle-", "--no-cache-", "--ctx-checkpoints", "--top-",
        "--typical", "--dynatemp-", "--adaptive-", "--repeat-", "--dry-", "--xtc-", "--mirostat", "--spec-",
        "--draft", "--mmproj", "--no-mmproj", "--image-", "--chat-template", "--reasoning", "--api-key",
        "--webui", "--no-webui", "--ui", "--no-ui", "--slot-", "--log-", "--no-log-", "--sleep-");
    const char *flag = setting->key;
    if (among(flag, "-sm --split-mode"))
        return among(setting->value, "none layer");
    return among(flag, in_modes) || among(flag, resources) || among(flag, defaults) ||
           among(flag, sampling) || among(flag, helpers) || ends_with(flag, "-draft") ||
           among(flag, serving) || starts_with_any(flag, families);
}

// Adds llama-bench's flag as llama-server spells it. False if the server has no such flag.
static bool put_as_argument(Json *arguments, const Pair *flag) {
    const char *value = among(flag->key, "-fa --flash-attn") ? switch_word(flag->value) : flag->value;
    if (among(flag->key, "-ngl --n-gpu-layers") && equal(value, "-1"))
        return true; // all layers, as the harness asks of every server
    if (!among(flag->key,
               "-t --threads -ngl --n-gpu-layers -fa --flash-attn -b --batch-size -ub --ubatch-size -ctk "
               "--cache-type-k -ctv --cache-type-v -ncmoe --n-cpu-moe -ot --override-tensor --poll"))
        return false;
    put_text(arguments, NULL, flag->key);
    put_text(arguments, NULL, value);
    return true;
}

Json *server_plan_from(Arena *a, const Plan *plan, const char *server) {
    bool is_ollama = equal(server, "ollama");
    Json *document = new_object(a), *arguments = put_array(document, "arguments"),
         *workloads = put_array(document, "workloads");
    Strings kept = STRINGS("model", "rehearsal", "rounds", "samples", "arms", "extra_arms", "shim", "env",
                           "limits", "max_threads", "build");
    EACH (key, kept)
        if (member(plan->source, *key) && !(is_ollama && equal(*key, "build")))
            put_copy(document, *key, member(plan->source, *key));
    put_text(document, "engine", "server");
    put_text(document, "server", server);
    put_bool(document, "stock_may_fail", true);

    Strings lost = {0};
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
    EACH (flag, plan->workloads.at[0].flags) {
        bool is_most_threads = equal(flag->key, "-t") &&
                               leading_number(flag->value) == member_number(plan->source, "max_threads");
        if (!is_most_threads && !(is_ollama ? equal(flag->value, "-1") : put_as_argument(arguments, flag)))
            PUSH(a, lost, flag->key);
    }
    if (lost.count)
        inform("warning: %s has no place for these settings of the plan %s: %s", server, plan->name,
               join(a, lost, ", "));
    return document;
}
