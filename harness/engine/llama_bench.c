// llama-bench. Its flags differ between builds and are learnt from -h, since build numbers can't be
// trusted. Its rows have no names: they are known by their token counts, and must echo the settings.
#include "base/json_write.h"
#include "base/phrase.h"
#include "engine/engine.h"
#include "engine/llama_flags.h"
#include "engine/llama_perplexity.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

typedef struct {
    int max_threads; // fewer are used where the smaller machine has fewer cores; 0 if the plan sets none
} Settings;

// An import's plan has no settings.
static int max_threads(const Plan *plan) {
    return plan->settings ? ((const Settings *)plan->settings)->max_threads : 0;
}

// Results, paths and the fields that describe the machine are not settings.
static const char *const not_settings = "samples_ts samples_ns avg_ts avg_ns stddev_ts stddev_ns test_time "
                                        "model_filename cpu_info gpu_info backends build_commit build_number";

// One value a flag: a list or a range would make rows that belong to no workload.
static void read_flags(JsonReader *r, const Json *parent, Pairs *flags) {
    static const char *const reserved =
        "-m --model -p --n-prompt -n --n-gen -pg -d --n-depth -r --repetitions -o --output -oe --output-err "
        "-h --help --list-devices -hf -hfr --hf-repo -hff --hf-file -hft --hf-token";
    Pairs own = json_pairs(r, parent, "flags");
    EACH (flag, own) {
        const Json *at = member(member(parent, "flags"), flag->key);
        if (*flag->key != '-' || !made_of(flag->key, "-"))
            json_fail(r, at, "\"%s\" must be a flag as llama-bench spells it, such as \"-fa\"", flag->key);
        else if (among(flag->key, reserved))
            json_fail(r, at, "metalproof sets %s itself; use \"model\", \"workloads\" and \"samples\"",
                      flag->key);
        else if (contains(flag->value, ",") || (is_digit(*flag->value) && contains(flag->value, "-")))
            json_fail(r, at, "%s takes one value here; make a workload for each value", flag->key);
        set_pair(r->arena, flags, flag->key, flag->value);
    }
}

// llama-bench crosses every setting with every test, so only workloads alike in both can share a
// process, and only if their rows can be told apart.
static bool fits_group(const Plan *plan, const Workload *workload, int group) {
    EACH (other, plan->workloads) {
        bool alike = other->depth == workload->depth && other->flags.count == workload->flags.count &&
                     (other->prompt != workload->prompt || other->generate != workload->generate);
        EACH (flag, other->flags)
            alike &= equal(pair_value(workload->flags, flag->key), flag->value);
        if (other->group == group && !alike)
            return false;
    }
    return true;
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    const Json *workloads = json_array(r, plan->source, "workloads", MAX_WORKLOADS), *entry;
    bool separate = json_bool(r, plan->source, "separate_processes", false);
    Settings *settings = NEW(r->arena, Settings, 1);
    settings->max_threads = json_int(r, plan->source, "max_threads", 1, 4096, 0);
    plan->settings = settings;
    cJSON_ArrayForEach (entry, workloads) {
        Workload workload = workload_read(r, entry, "name prompt generate depth flags");
        if (settings->max_threads)
            set_pair(r->arena, &workload.flags, "-t", format(r->arena, "%d", settings->max_threads));
        read_flags(r, plan->source, &workload.flags);
        read_flags(r, entry, &workload.flags);
        while (workload.group < plan->groups && (separate || !fits_group(plan, &workload, workload.group)))
            workload.group++;
        plan->groups += workload.group == plan->groups;
        workload_add(r, plan, entry, workload);
    }
    workloads_require(r, plan);
}

static void put_defaults(const Plan *plan, Json *document) {
    put_bool(document, "separate_processes", cJSON_IsTrue(member(plan->source, "separate_processes")));
}

static bool fit_cores(const Plan *plan, int cores, Json *document) {
    if (cores >= max_threads(plan) || member(member(plan->source, "flags"), "-t"))
        return false;
    inform("Using %d thread%s instead of %d, since the smaller machine has no more cores", cores,
           plural((size_t)cores), max_threads(plan));
    put_number(object_at(document, "flags"), "-t", cores);
    return true;
}

static BuildSpec build_spec(const Plan *plan) {
    (void)plan;
    return (BuildSpec){.kind = BUILD_LLAMA_CPP,
                       .program = "llama-bench",
                       .scorer = "llama-perplexity",
                       .has_help = true,
                       .is_in_lock = true};
}

static bool add_flag(Arena *a, const StagedBuild *build, const Pair *flag, Strings *argv, Error *err) {
    const char *value = flag->value;
    if (llama_flag(flag->key) == llama_flag("-ngl") && equal(value, "-1") && build->help &&
        !contains(help_line(a, build->help, "-ngl"), "-1"))
        value = "99";
    if (llama_flag(flag->key) == llama_flag("-fa")) {
        // An older build reads "on" as off, without a word.
        bool words = !build->help || contains(help_line(a, build->help, "-fa"), "auto");
        value = switch_word(value);
        if (!words && !among(value, "on off"))
            return FAIL(err, STATUS_SYSTEM,
                        "this llama-bench has no \"-fa %s\"; use on or off in the plan, or a newer build",
                        value);
        value = words ? value : equal(value, "on") ? "1" : "0";
    }
    if (build->help && !contains(build->help, flag->key))
        return FAIL(err, STATUS_SYSTEM,
                    "this llama-bench has no flag %s; remove it from the plan, or use another build",
                    flag->key);
    // A boolean is a bare switch, unless the help shows that the flag takes 0 or 1.
    if (among(value, "true false") && contains(rest_of_line(a, text_after(build->help, flag->key)), "<0|1>"))
        value = equal(value, "true") ? "1" : "0";
    if (!equal(value, "false"))
        PUSH(a, *argv, flag->key);
    if (!among(value, "true false"))
        PUSH(a, *argv, value);
    return true;
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    Strings prompts = {0}, generations = {0}, pairs = {0};
    Workload shared = {0};
    EACH (workload, plan->workloads) {
        if (workload->group != group)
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
             STRINGS(build->program, "-m", pair_value(build->files, "model"), "-p",
                     prompts.count ? join(a, prompts, ",") : "0", "-n",
                     generations.count ? join(a, generations, ",") : "0"));
    push_all(a, argv, pairs);
    if (shared.depth)
        push_all(a, argv, STRINGS("-d", format(a, "%d", shared.depth)));
    push_all(a, argv, STRINGS("-r", format(a, "%d", samples)));
    EACH (flag, shared.flags)
        if (!add_flag(a, build, flag, argv, err))
            return false;
    if (build->threads && !llama_last_flag(shared.flags, "-t"))
        push_all(a, argv, STRINGS("-t", format(a, "%d", build->threads)));
    // Builds this old log the GPU's capabilities only when verbose.
    if (build->on_macos && build->help && !contains(build->help, "--list-devices"))
        PUSH(a, *argv, "-v");
    push_all(a, argv, STRINGS("-o", "json"));
    return true;
}

// The rows echo the values of our own flags, and of those that are spelt for the build.
static ExpectedArgs planned(Arena *a, const Plan *plan, int group) {
    ExpectedArgs found = {.once = "-m -p -n -d -r -t -v -o", .often = "-pg"};
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags) {
            bool is_respelt = llama_flag(flag->key)->field || equal(flag->value, "true");
            if (workload->group == group && equal(flag->value, "false"))
                found.once = format(a, "%s %s", found.once, flag->key);
            else if (workload->group == group)
                PUSH(a, found.required, (Pair){flag->key, is_respelt ? NULL : flag->value});
        }
    return found;
}

static const char *flag_for_cpu(const Plan *plan, bool has_all_layers) {
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags) {
            unsigned traits = llama_flag(flag->key)->traits;
            double count = leading_number(flag->value);
            if ((traits & USES_CPU && !among(flag->value, "0 false")) ||
                (traits & COUNTS_LAYERS && !has_all_layers && count >= 0 && count < 99))
                return flag->key;
        }
    return NULL;
}

static int token_count(const Json *row, const char *key) {
    double count = member_number(row, key);
    return count > 0 && count < 1e9 ? (int)count : 0;
}

static void check_echo(Arena *a, const Workload *workload, const Row *row, Output *output) {
    EACH (flag, workload->flags) {
        const char *field = llama_flag(flag->key)->field,
                   *asked = llama_flag_value(workload->flags, flag->key);
        const char *got = field ? pair_value(row->settings, field) : NULL;
        bool all_layers = equal(field, "n_gpu_layers") && equal(asked, "-1") && equal(got, "99");
        if (field && !all_layers && !equal(switch_word(asked), switch_word(got)))
            output_problem(a, output, "%s ran with %s %s, but %s was asked for", workload->name, field,
                           or_else(got, "unreported"), asked);
    }
}

static void read_samples(Arena *a, const RawOutput *printed, const Json *json, double tokens, Row *row,
                         Output *output) {
    const Json *rates = member(json, "samples_ts"), *times = member(json, "samples_ns"), *item;
    // People trim the times from files that they share. That leaves the rates unchecked, not wrong.
    if (printed->group < 0 && !times && cJSON_IsArray(rates)) {
        cJSON_ArrayForEach (item, rates)
            PUSH(a, row->samples, cJSON_GetNumberValue(item));
        return;
    }
    if (!cJSON_IsArray(rates) || !cJSON_IsArray(times) ||
        cJSON_GetArraySize(rates) != cJSON_GetArraySize(times)) {
        output_problem(a, output, "%s lacks matching samples_ts and samples_ns", row->workload);
        return;
    }
    for (const Json *rate = rates->child, *time = times->child; rate && time;
         rate = rate->next, time = time->next) {
        double said = cJSON_GetNumberValue(rate), exact = 1e9 * tokens / cJSON_GetNumberValue(time);
        // Rates are printed to six significant digits; some tools keep two decimals.
        double allowance = 1e-5 * said + (fabs(100 * said - round(100 * said)) < 1e-6 ? 0.005 : 0);
        output->inconsistent |= !output->problem && fabs(said - exact) > allowance;
        if (!(fabs(said - exact) <= allowance))
            output_problem(a, output, "a sample of %s says %g tokens/s, but its time gives %g", row->workload,
                           said, exact);
        PUSH(a, row->samples, said);
    }
}

// The first device that llama-bench was told to use and that is not Metal's, or NULL.
static const char *other_device(Arena *a, const Json *json) {
    Strings devices = split(a, member_text(json, "devices"), '/');
    EACH (device, devices)
        if (!equal(*device, "auto") && !starts_with(*device, "MTL") && !starts_with(*device, "Metal"))
            return *device;
    return *or_else(member_text(json, "rpc_servers"), "") ? "an RPC server" : NULL;
}

static bool has_gpu_backend(Arena *a, const char *backends) {
    Strings names = split(a, backends, ',');
    EACH (name, names)
        if (!among(*name, "BLAS CPU RPC"))
            return true;
    return false;
}

static void read_gpu(Arena *a, const Json *json, Output *output) {
    const char *backends = member_text(json, "backends"), *device = member_text(json, "gpu_info");
    const char *names = replace_all(a, or_else(backends, ""), ",", " "), *reason = NULL;
    double layers = member_number(json, "n_gpu_layers");
    bool offloads = layers != 0 && !among(member_text(json, "devices"), "none BLAS CPU");
    if (!among("MTL", names) && !among("Metal", names) && !cJSON_IsTrue(member(json, "metal")))
        reason =
            format(a, "its backends are %s, without Metal", backends && *backends ? backends : "not named");
    else if (!offloads)
        reason = "no layer was offloaded";
    else if (equal(device, "") && backends)
        reason = "it found no GPU";
    if (!reason && other_device(a, json))
        gpu_claim_add(&output->gpu, GPU_OTHER, format(a, "its device is %s", other_device(a, json)));
    bool partly = !(layers < 0 || layers >= 99) || member_number(json, "n_cpu_moe") > 0 ||
                  !equal(or_else(member_text(json, "tensor_buft_overrides"), "none"), "none");
    partly |= contains(device, ","); // layers are split between several GPUs
    GpuUse use = partly ? GPU_PARTLY : GPU_METAL;
    if (reason)
        use = offloads && device && *device && has_gpu_backend(a, backends) ? GPU_OTHER : GPU_NONE;
    gpu_claim_add(&output->gpu, use, or_else(reason, "its settings may leave layers on the CPU"));
    output->gpu.device = device && *device ? text_copy(a, device) : NULL;
}

static void read_identity(Arena *a, const Json *json, Output *output) {
    // cpu_info lists each CPU-side backend's device: "Accelerate, Apple M1 Ultra".
    const char *cpu = member_text(json, "cpu_info"), *comma = cpu ? strrchr(cpu, ',') : NULL;
    const char *chip = rest_of_line(a, or_else(cpu ? strstr(cpu, "Apple") : NULL, comma ? comma + 1 : cpu));
    chip = chip && *chip ? copy_n(a, chip, strcspn(chip, ",")) : NULL;
    const char *build = equal(member_text(json, "build_commit"), "unknown")
                            ? NULL
                            : text_copy(a, member_text(json, "build_commit"));
    double bytes = member_number(json, "model_size");
    const char *model = isnan(bytes) ? NULL : format(a, "%.0f bytes of weights", bytes);
    if (output->rows.count &&
        !(equal(output->chip, chip) && equal(output->model, model) && equal(output->build, build)))
        output_problem(a, output, "the rows come from different models, builds or chips");
    output->chip = chip;
    output->build = build;
    output->build_number = token_count(json, "build_number");
    output->model = model;
    output->model_label = text_copy(a, member_text(json, "model_type"));
}

// Forks add measurements to a row, such as memory in use, which differ from run to run.
static bool is_setting(const RawOutput *printed, const Json *field) {
    if (among(field->string, not_settings))
        return false;
    if (printed->group >= 0)
        return true;
    const char *unit = strrchr(field->string, '_');
    return !among(unit, "_mib _mb _gb _bytes _ms _ns _ts _time") &&
           field->valuedouble == floor(field->valuedouble);
}

// Why an imported row can't be read as llama-bench's own, or NULL.
static const char *foreign_row(const Json *json) {
    if (!member(json, "n_prompt") && !member(json, "n_gen"))
        return "it is not llama-bench's own output, which is a list of rows with nothing around it";
    return contains(member_text(json, "test"), "@pp")
               ? "it has a fork's -gp row, which counts its tokens in another way"
               : NULL;
}

static void read_row(Arena *a, const Plan *plan, const RawOutput *printed, const Json *json, Output *output) {
    int group = printed->group;
    if (group < 0 && foreign_row(json))
        output_problem(a, output, "%s", foreign_row(json));
    int prompt = token_count(json, "n_prompt"), generate = token_count(json, "n_gen"),
        depth = token_count(json, "n_depth");
    Row row = {.workload = workload_name(a, prompt, generate, depth), .unit = "tokens/s"};
    if (!cJSON_IsObject(json) || cJSON_GetArraySize(json) > 200 ||
        output->rows.count == (size_t)8 * MAX_WORKLOADS) {
        output_problem(a, output, "the output has a malformed row, or too many rows");
        return;
    }
    for (const Json *field = json->child; field; field = field->next)
        if (is_setting(printed, field))
            PUSH(a, row.settings,
                 (Pair){text_copy(a, field->string), text_copy(a, or_else(scalar_text(a, field), "null"))});
    bool asked = group < 0;
    EACH (workload, plan->workloads)
        if (workload->group == group && workload->prompt == prompt && workload->generate == generate &&
            workload->depth == depth) {
            asked = true;
            row.workload = workload->name;
            check_echo(a, workload, &row, output);
        }
    if (!asked)
        output_problem(a, output, "the row %s was not asked for", row.workload);
    read_samples(a, printed, json, prompt + generate, &row, output);
    output->threads = (int)fmax(output->threads, token_count(json, "n_threads"));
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
static void read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    for (const char *at = printed->out; *(at += strspn(at, " \t\n")) && !output->problem;) {
        Arena tree = {0};
        const Json *value = json_next(&tree, &at), *row;
        if (!value)
            output_problem(a, output, "the JSON is cut short or malformed");
        else if (!cJSON_IsArray(value))
            read_row(a, plan, printed, value, output);
        else
            cJSON_ArrayForEach (row, value)
                read_row(a, plan, printed, row, output);
        arena_free(&tree);
    }
    output->most_threads = max_threads(plan);
    if (printed->group < 0)
        name_sweeps(a, output);
}

static bool recognises(const char *json) {
    return contains(json, "\"n_prompt\"") && contains(json, "\"samples_ts\"");
}

const Engine engine_llama_bench = {
    .name = "llama-bench",
    .plan_keys = "workloads flags separate_processes max_threads " CONTEXT_KEYS,
    .has_gguf_model = true,
    .read_plan = read_plan,
    .put_defaults = put_defaults,
    .fit_cores = fit_cores,
    .logs_capabilities = true,
    .samples_cover_work = true,
    .verbose_flag = "-v",
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .scorer = &llama_perplexity,
    .build_spec = build_spec,
    .command = command,
    .planned = planned,
    .flag_for_cpu = flag_for_cpu,
    .read = read_output,
    .recognises = recognises,
};
