#include "engine/llama_flags.h"

const EchoedFlag echoed_flags[] = {
    {"-t --threads", "n_threads"},
    {"-ngl --n-gpu-layers", "n_gpu_layers"},
    {"-fa --flash-attn", "flash_attn"},
    {"-b --batch-size", "n_batch"},
    {"-ub --ubatch-size", "n_ubatch"},
    {"-ctk --cache-type-k", "type_k"},
    {"-ctv --cache-type-v", "type_v"},
    {"-ncmoe --n-cpu-moe", "n_cpu_moe"},
    {"--poll", "poll"},
    {0},
};

const char *help_line(Arena *a, const char *help, const char *flag) {
    for (const char *rest = help; (rest = after_label(rest, flag));) {
        if (*rest == ',' || rest[-1] == ' ')
            return rest_of_line(a, rest);
        rest = text_after(rest, "\n");
    }
    return NULL;
}

const char *flag_for_field(const Workload *workload, const char *field) {
    const char *last = NULL; // as llama.cpp takes a flag that is given twice
    for (const EchoedFlag *echoed = echoed_flags; echoed->field; echoed++)
        EACH (flag, workload->flags)
            if (equal(echoed->field, field) && among(flag->key, echoed->flags))
                last = flag->value;
    return last;
}

const char *first_flag_outside(const Plan *plan, const char *flags) {
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags)
            if (!among(flag->key, flags))
                return flag->key;
    return NULL;
}

void add_log_level(Arena *a, const char *help, Strings *argv) {
    if (contains(help, " - 4: "))
        push_all(a, argv, STRINGS("-lv", "4"));
}

const char *switch_word(const char *value) {
    return among(value, "1 on true enabled")      ? "on"
           : among(value, "0 off false disabled") ? "off"
           : among(value, "-1 auto")              ? "auto"
                                                  : value;
}
