// llama-bench. Its flags differ between builds and are learnt from -h, since build numbers can't be
// trusted. Its rows have no names: they are known by their token counts, and must echo the settings.
#include "engine/llama.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *flags, *field;
} echoed[] = {
    {"-t --threads", "n_threads"},
    {"-ngl --n-gpu-layers", "n_gpu_layers"},
    {"-fa --flash-attn", "flash_attn"},
    {"-b --batch-size", "n_batch"},
    {"-ub --ubatch-size", "n_ubatch"},
    {"-ctk --cache-type-k", "type_k"},
    {"-ctv --cache-type-v", "type_v"},
    {"-ncmoe --n-cpu-moe", "n_cpu_moe"},
    {"--poll", "poll"},
};

// Results, paths and the fields that describe the machine are not settings.
static const char *const not_settings = "samples_ts samples_ns avg_ts avg_ns stddev_ts stddev_ns test_time "
                                        "model_filename cpu_info gpu_info backends "
                                        "build_commit build_number";

const char *help_line(Arena *a, const char *help, const char *flag) {
    for (const char *rest = help; (rest = after_label(rest, flag));) {
        if (*rest == ',' || rest[-1] == ' ')
            return rest_of_line(a, rest);
        rest = after(rest, "\n");
    }
    return NULL;
}

const char *flag_for_field(const Workload *workload, const char *field) {
    for (size_t i = 0; i < COUNT(echoed); i++)
        EACH (flag, workload->flags)
            if (equal(echoed[i].field, field) && among(flag->key, echoed[i].flags))
                return flag->value;
    return NULL;
}

const char *switch_word(const char *value) {
    return among(value, "1 on true")     ? "on"
           : among(value, "0 off false") ? "off"
           : among(value, "-1 auto")     ? "auto"
                                         : value;
}

static Needs needs(const Plan *plan) {
    (void)plan;
    return (Needs){BUILD_LLAMA_CPP, "llama-bench", "llama-perplexity", true};
}

static bool add_flag(Arena *a, const Tools *tools, const Pair *flag, Strings *argv, Error *err) {
    const char *value = flag->value;
    if (among(flag->key, "-ngl --n-gpu-layers") && equal(value, "-1") && tools->help &&
        !contains(help_line(a, tools->help, "-ngl"), "-1"))
        value = "99";
    if (among(flag->key, "-fa --flash-attn")) {
        // An older build reads "on" as off, without a word.
        bool words = !tools->help || contains(help_line(a, tools->help, "-fa"), "auto");
        value = switch_word(value);
        if (!words && !among(value, "on off"))
            return FAIL(err, STATUS_SYSTEM,
                        "this llama-bench has no \"-fa %s\"; use on or off in the plan, or a newer build",
                        value);
        value = words ? value : equal(value, "on") ? "1" : "0";
    }
    if (tools->help && !contains(tools->help, flag->key))
        return FAIL(err, STATUS_SYSTEM,
                    "this llama-bench has no flag %s; remove it from the plan, or use another build",
                    flag->key);
    // A boolean is a bare switch, unless the help shows that the flag takes 0 or 1.
    if (among(value, "true false") && contains(rest_of_line(a, after(tools->help, flag->key)), "<0|1>"))
        value = equal(value, "true") ? "1" : "0";
    if (!equal(value, "false"))
        PUSH(a, *argv, flag->key);
    if (!among(value, "true false"))
        PUSH(a, *argv, value);
    return true;
}

static bool command(Arena *a, const Plan *plan, const Tools *tools, int job, int samples, Strings *argv,
                    Error *err) {
    Strings prompts = {0}, generations = {0}, pairs = {0};
    Workload shared = {0};
    EACH (workload, plan->workloads) {
        if (workload->job != job)
            continue;
        shared = *workload;
        if (workload->prompt && workload->generate)
            push_all(a, &pairs, STRINGS("-pg", format(a, "%d,%d", workload->prompt, workload->generate)));
        else if (workload->prompt)
            PUSH(a, prompts, format(a, "%d", workload->prompt));
        else
            PUSH(a, generations, format(a, "%d", workload->generate));
    }
    push_all(a, argv,
             STRINGS(tools->program, "-m", pair_value(tools->files, "model"), "-p",
                     prompts.count ? join(a, prompts, ",") : "0", "-n",
                     generations.count ? join(a, generations, ",") : "0"));
    push_all(a, argv, pairs);
    if (shared.depth)
        push_all(a, argv, STRINGS("-d", format(a, "%d", shared.depth)));
    push_all(a, argv, STRINGS("-r", format(a, "%d", samples)));
    EACH (flag, shared.flags)
        if (!add_flag(a, tools, flag, argv, err))
            return false;
    if (tools->threads && !flag_for_field(&shared, "n_threads"))
        push_all(a, argv, STRINGS("-t", format(a, "%d", tools->threads)));
    // Builds this old log the GPU's capabilities only when verbose.
    if (tools->on_macos && tools->help && !contains(tools->help, "--list-devices"))
        PUSH(a, *argv, "-v");
    push_all(a, argv, STRINGS("-o", "json"));
    return true;
}

static int token_count(const Json *row, const char *key) {
    double count = member_number(row, key);
    return count > 0 && count < 1e9 ? (int)count : 0;
}

static void check_echo(Arena *a, const Workload *workload, const Row *row, Output *output) {
    for (size_t i = 0; i < COUNT(echoed); i++) {
        const char *field = echoed[i].field, *asked = flag_for_field(workload, field),
                   *got = pair_value(row->settings, field);
        bool all_layers = equal(field, "n_gpu_layers") && equal(asked, "-1") && equal(got, "99");
        if (asked && !all_layers && !equal(switch_word(asked), switch_word(got)))
            output_problem(a, output, "%s ran with %s %s, but %s was asked for", workload->name, field,
                           or_else(got, "unreported"), asked);
    }
}

static void read_samples(Arena *a, const Json *json, double tokens, Row *row, Output *output) {
    const Json *rates = member(json, "samples_ts"), *times = member(json, "samples_ns");
    if (!cJSON_IsArray(rates) || !cJSON_IsArray(times) ||
        cJSON_GetArraySize(rates) != cJSON_GetArraySize(times)) {
        output_problem(a, output, "%s lacks matching samples_ts and samples_ns", row->workload);
        return;
    }
    for (const Json *rate = rates->child, *time = times->child; rate && time;
         rate = rate->next, time = time->next) {
        double printed = cJSON_GetNumberValue(rate), exact = 1e9 * tokens / cJSON_GetNumberValue(time);
        // Rates are printed to six significant digits; some tools keep two decimals.
        if (!(fabs(printed - exact) <=
              1e-5 * printed + (fabs(100 * printed - round(100 * printed)) < 1e-6 ? 0.005 : 0)))
            output_problem(a, output, "a sample of %s says %g tokens/s, but its time gives %g", row->workload,
                           printed, exact);
        PUSH(a, row->samples, printed);
    }
}

static void read_gpu(Arena *a, const Json *json, Output *output) {
    const char *backends = member_text(json, "backends"), *device = member_text(json, "gpu_info");
    const char *names = replace_all(a, or_else(backends, ""), ",", " "), *reason = NULL;
    double layers = member_number(json, "n_gpu_layers");
    if (!among("MTL", names) && !among("Metal", names) && !cJSON_IsTrue(member(json, "metal")))
        reason =
            format(a, "its backends are %s, without Metal", backends && *backends ? backends : "not named");
    else if (layers == 0 || among(member_text(json, "devices"), "none BLAS CPU"))
        reason = "no layer was offloaded";
    else if (equal(device, "") && backends)
        reason = "it found no GPU";
    bool partly = !(layers < 0 || layers >= 99) || member_number(json, "n_cpu_moe") > 0 ||
                  !equal(or_else(member_text(json, "tensor_buft_overrides"), "none"), "none");
    GpuUse use = reason ? GPU_NONE : partly ? GPU_PARTLY : GPU_METAL;
    if (use > output->gpu) {
        output->gpu = use;
        output->gpu_reason = or_else(reason, "its settings may leave layers on the CPU");
    }
    output->device = device && *device ? copy(a, device) : NULL;
}

static void read_identity(Arena *a, const Json *json, Output *output) {
    // cpu_info lists each CPU-side backend's device: "Accelerate, Apple M1 Ultra".
    const char *cpu = member_text(json, "cpu_info"), *comma = cpu ? strrchr(cpu, ',') : NULL;
    const char *chip = rest_of_line(a, or_else(cpu ? strstr(cpu, "Apple") : NULL, comma ? comma + 1 : cpu));
    chip = chip && *chip ? copy_n(a, chip, strcspn(chip, ",")) : NULL;
    const char *build = equal(member_text(json, "build_commit"), "unknown")
                            ? NULL
                            : copy(a, member_text(json, "build_commit"));
    double bytes = member_number(json, "model_size");
    const char *model = isnan(bytes) ? NULL : format(a, "%.0f bytes of weights", bytes);
    if (output->rows.count &&
        !(equal(output->chip, chip) && equal(output->model, model) && equal(output->build, build)))
        output_problem(a, output, "its rows come from different models, builds or chips");
    output->chip = chip;
    output->build = build;
    output->model = model;
    output->model_label = copy(a, member_text(json, "model_type"));
}

static void read_row(Arena *a, const Plan *plan, int job, const Json *json, Output *output) {
    int prompt = token_count(json, "n_prompt"), generate = token_count(json, "n_gen"),
        depth = token_count(json, "n_depth");
    Row row = {.workload = workload_name(a, prompt, generate, depth), .unit = "tokens/s"};
    if (!cJSON_IsObject(json) || cJSON_GetArraySize(json) > 200 ||
        output->rows.count == (size_t)8 * MAX_WORKLOADS) {
        output_problem(a, output, "it has a malformed row, or too many");
        return;
    }
    for (const Json *field = json->child; field; field = field->next)
        if (!among(field->string, not_settings))
            PUSH(a, row.settings,
                 (Pair){copy(a, field->string), copy(a, or_else(scalar_text(a, field), "null"))});
    bool asked = job < 0;
    EACH (workload, plan->workloads)
        if (workload->job == job && workload->prompt == prompt && workload->generate == generate &&
            workload->depth == depth) {
            asked = true;
            row.workload = workload->name;
            check_echo(a, workload, &row, output);
        }
    if (!asked)
        output_problem(a, output, "the row %s was not asked for", row.workload);
    read_samples(a, json, prompt + generate, &row, output);
    read_identity(a, json, output);
    read_gpu(a, json, output);
    PUSH(a, output->rows, row);
}

// A sweep by hand, such as -fa 0,1, repeats a name. The settings that vary tell its rows apart.
static void name_sweeps(Arena *a, Output *output) {
    Strings names = {0};
    EACH (row, output->rows) {
        const char *name = row->workload;
        EACH (setting, row->settings) {
            bool varies = false;
            EACH (other, output->rows)
                varies |= other != row && equal(other->workload, row->workload) &&
                          !equal(pair_value(other->settings, setting->key), setting->value);
            if (varies && strlen(name) < 80)
                name = format(a, "%s %.24s=%.24s", name, setting->key, setting->value);
        }
        PUSH(a, names, name);
    }
    for (size_t i = 0; i < names.count; i++)
        output->rows.at[i].workload = names.at[i];
}

// One array, JSON Lines, or several of either in a row.
static void read_output(Arena *a, const Plan *plan, const Printed *printed, Output *output) {
    for (const char *at = printed->out; *(at += strspn(at, " \t\n")) && !output->problem;) {
        Arena tree = {0};
        const Json *value = json_next(&tree, &at), *row;
        if (!value)
            output_problem(a, output, "its JSON is cut short or malformed");
        else if (!cJSON_IsArray(value))
            read_row(a, plan, printed->job, value, output);
        else
            cJSON_ArrayForEach (row, value)
                read_row(a, plan, printed->job, row, output);
        arena_free(&tree);
    }
    if (printed->job < 0)
        name_sweeps(a, output);
}

static bool recognises(const char *json) {
    return contains(json, "\"n_prompt\"") && contains(json, "\"samples_ts\"");
}

const Engine engine_llama_bench = {"llama-bench", true,        &llama_perplexity, needs,
                                   command,       read_output, recognises};
