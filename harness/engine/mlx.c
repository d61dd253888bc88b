// MLX-LM, through mlx_driver.py. The driver prints the fields of Cua's published MLX files, so one
// reader serves both.
#include "engine/engine.h"

#include <math.h>

static Needs needs(const Plan *plan) {
    (void)plan;
    return (Needs){.kind = BUILD_DRIVER, .program = "harness/engine/mlx_driver.py"};
}

static bool command(Arena *a, const Plan *plan, const Tools *tools, int job, int samples, Strings *argv,
                    Error *err) {
    (void)job;
    (void)err;
    push_all(a, argv,
             STRINGS(tools->interpreter, "-I", tools->program, "--model", pair_value(tools->files, "model"),
                     "--prompt-tokens", format(a, "%d", plan->workloads.at[0].prompt), "--generation-tokens",
                     format(a, "%d", plan->workloads.at[1].generate), "--repeats", format(a, "%d", samples),
                     "--seed", format(a, "%d", plan->seed)));
    return true;
}

static Row read_row(Arena *a, const Json *root, const char *prefix, const char *phase, Output *output) {
    const Json *configuration = member(root, "configuration"), *samples = member(root, "samples"), *item;
    const char *count = format(a, "%s_tokens", phase), *rate = format(a, "%s_tps", phase);
    double tokens = member_number(configuration, count);
    Row row = {.workload = format(a, "%s%.0f", prefix, tokens), .unit = "tokens/s"};
    cJSON_ArrayForEach (item, configuration)
        if (item->string && !equal(item->string, "repeats") && row.settings.count < 200)
            PUSH(a, row.settings, (Pair){item->string, or_else(scalar_text(a, item), "null")});
    cJSON_ArrayForEach (item, samples) {
        if (member_number(item, count) != tokens)
            output_problem(a, output, "a sample of %s has another number of tokens", row.workload);
        PUSH(a, row.samples, member_number(item, rate));
    }
    if ((double)row.samples.count != member_number(configuration, "repeats"))
        output_problem(a, output, "%s has not as many samples as repeats", row.workload);
    return row;
}

static void read_output(Arena *a, const Plan *plan, const Printed *printed, Output *output) {
    const char *text = printed->out;
    const Json *root = json_next(a, &text), *runtime = member(root, "runtime"),
               *model = member(root, "model");
    if (!root) {
        output_problem(a, output, "its JSON is cut short or malformed");
        return;
    }
    PUSH(a, output->rows, read_row(a, root, "pp", "prompt", output));
    PUSH(a, output->rows, read_row(a, root, "tg", "generation", output));
    if (printed->job >= 0 && member_number(member(root, "configuration"), "seed") != plan->seed)
        output_problem(a, output, "it ran with another seed");

    const char *mlx = member_text(runtime, "mlx"), *mlx_lm = member_text(runtime, "mlx_lm");
    output->build = mlx && mlx_lm ? format(a, "mlx==%s mlx-lm==%s", mlx, mlx_lm) : NULL;
    output->model_label = member_text(model, "id");
    if (output->model_label)
        output->model =
            format(a, "%s@%s", output->model_label, or_else(member_text(model, "revision"), "unknown"));
    output->device = member_text(runtime, "device");
    if (member(runtime, "metal"))
        output->gpu = cJSON_IsTrue(member(runtime, "metal")) ? GPU_METAL : GPU_NONE;
    output->gpu_reason = "MLX's default device is not a Metal GPU";
}

static bool recognises(const char *json) {
    return contains(json, "\"prompt_tps\"") && contains(json, "\"configuration\"");
}

const Engine engine_mlx = {"mlx", false, NULL, needs, command, read_output, recognises};
