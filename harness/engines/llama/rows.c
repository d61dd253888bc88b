// Reading llama-bench's JSON. Its rows have no names: each is known by its token counts, and must echo the
// settings that the plan asked for.
#include "engines/llama/rows.h"

#include "engines/llama/flags.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

// The fields of a row that are not settings: the timings, the model's path, and the machine and build.
static const char *const not_settings = "samples_ts samples_ns avg_ts avg_ns stddev_ts stddev_ns test_time "
                                        "model_filename cpu_info gpu_info backends build_commit build_number";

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
    // People often remove samples_ns from files that they share. The rates in such an import can't be checked
    // against the times, but are still accepted.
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

// Forks of llama.cpp add measurements to a row, such as memory in use, which differ from run to run. So in an
// import, a field with a unit in its name or a fractional value is not a setting.
static bool is_row_setting(const RawOutput *printed, const Json *field) {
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
        if (is_row_setting(printed, field))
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

// An imported sweep, such as -fa 0,1, has several rows with one name. This appends the settings that vary to
// each name, to tell the rows apart.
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

// Accepts a JSON array of rows, JSON Lines, or several of either one after another.
void llama_read_rows(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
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
    if (printed->group < 0)
        name_sweeps(a, output);
}

bool llama_recognises(const char *json) {
    return contains(json, "\"n_prompt\"") && contains(json, "\"samples_ts\"");
}
