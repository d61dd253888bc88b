// Correctness through llama-perplexity's KL divergence. It exits 0 on NaN, on a short text and
// without a reference, so only a finite figure counts. Its log has a thread of its own, which recent
// builds don't wait for: on a busy machine the closing figure is often lost.
#include "engine/llama.h"

#include <math.h>
#include <string.h>

static const char *mode_of(Arena *a, const Workload *workload, const char *kernels) {
    const char *attention = switch_word(flag_for_field(workload, "flash_attn"));
    return among(attention, "on off auto") ? format(a, "%s-fa-%s", kernels, attention) : kernels;
}

// Prompts and generation use different kernels, and so does each flash attention setting.
static Strings modes(Arena *a, const Plan *plan) {
    Strings all = {0}, kinds = STRINGS("batched", "single");
    EACH (workload, plan->workloads)
        EACH (kernels, kinds)
            if (!has_string(all, mode_of(a, workload, *kernels)))
                PUSH(a, all, mode_of(a, workload, *kernels));
    return all;
}

static const char *unscored(const Plan *plan) {
    static const char *const covered =
        "-t --threads -ngl --n-gpu-layers -fa --flash-attn -b --batch-size -ub --ubatch-size "
        "-C --cpu-mask --cpu-strict --poll --prio --delay --no-warmup -v --verbose --progress";
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags)
            if (!among(flag->key, covered))
                return flag->key;
    return NULL;
}

static void add_attention(Arena *a, const Tools *tools, const char *setting, Strings *argv) {
    if (contains(help_line(a, tools->scorer_help, "-fa"), "auto") || !tools->scorer_help)
        push_all(a, argv, STRINGS("-fa", setting));
    else if (equal(setting, "on"))
        PUSH(a, *argv, "-fa");
}

static Strings command(Arena *a, const Plan *plan, const Tools *tools, const char *mode, const char *text,
                       const char *reference) {
    Strings argv = {0};
    push_all(a, &argv,
             STRINGS(tools->scorer, "-m", pair_value(tools->files, "model"), "-c", "128", "-b", "128"));
    const char *threads = flag_for_field(&plan->workloads.at[0], "n_threads");
    if (threads)
        push_all(a, &argv, STRINGS("-t", threads));
    if (help_line(a, tools->scorer_help, "-fit"))
        push_all(a, &argv, STRINGS("-fit", "off"));
    if (!mode) {
        // -ngl 0 alone would still send batches to the GPU.
        push_all(a, &argv,
                 STRINGS("-f", text, "--chunks", "2", "-dev", "none", "-ngl", "0", "--kl-divergence-base",
                         reference));
        add_attention(a, tools, "off", &argv);
        return argv;
    }
    push_all(a, &argv,
             STRINGS("-ub", starts_with(mode, "single") ? "1" : "128", "-ngl", "999", "--kl-divergence-base",
                     reference, "--kl-divergence"));
    bool auto_by_default = !tools->help || contains(help_line(a, tools->help, "-fa"), "auto");
    add_attention(a, tools, or_else(after(mode, "-fa-"), auto_by_default ? "auto" : "off"), &argv);
    // Newer builds hide the device and the offloaded layers below this level.
    if (!plan->rehearsal && contains(tools->scorer_help, " - 4: "))
        push_all(a, &argv, STRINGS("-lv", "4"));
    return argv;
}

static const char *in_either(const char *out, const char *err, const char *label) {
    return or_else(after(out, label), after(err, label));
}

static bool reference_is_sound(const char *out, const char *err) {
    return leading_number(in_either(out, err, "Final estimate: PPL =")) >= 1;
}

static bool score(const char *out, const char *err, double *divergence) {
    const char *figure = in_either(out, err, "Mean    KLD:");
    *divergence = fabs(leading_number(figure));
    return figure;
}

const Scorer llama_perplexity = {modes, unscored, command, reference_is_sound, score};
