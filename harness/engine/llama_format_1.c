// These are part of rules 1, and must not change.
#include "engine/llama_format_1.h"

#include "engine/llama_flags.h"

#include <math.h>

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

const Format1Scorer llama_format_1 = {
    .modes = modes, .unscored = unscored, .reference_is_sound = reference_is_sound, .score = score};
