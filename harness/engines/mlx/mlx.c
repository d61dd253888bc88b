// MLX-LM, through mlx_driver.py. The driver prints the fields of Cua's published MLX files, so one
// reader serves both.
#include "base/json_write.h"
#include "engine/engine.h"
#include "plan/workloads.h"

typedef struct {
    int seed;
} Settings;

static int seed_of(const Plan *plan) {
    return ((const Settings *)plan->settings)->seed;
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    workloads_read_pair(r, plan);
    Settings *settings = NEW(r->arena, Settings, 1);
    settings->seed = json_int(r, plan->source, "seed", 0, 1 << 30, defaults->seed);
    plan->settings = settings;
    // A macOS framework build of Python re-executes itself as another program, which must get the shim too.
    plan->inject_children = true;
    plan->compare_output = json_bool(r, plan->source, "compare_output", false);
}

static void put_defaults(const Plan *plan, Json *document) {
    put_number(document, "seed", seed_of(plan));
}

extern const struct BuildKind python_driver;

static BuildSpec build_spec(const Plan *plan) {
    (void)plan;
    return (BuildSpec){.kind = &python_driver, .program = "harness/engines/mlx/mlx_driver.py"};
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    (void)group;
    (void)err;
    push_all(a, argv,
             STRINGS(build->interpreter, "-I", build->program, "--model", pair_value(build->files, "model"),
                     "--prompt-tokens", format(a, "%d", plan->workloads.at[0].prompt), "--generation-tokens",
                     format(a, "%d", plan->workloads.at[1].generate), "--repeats", format(a, "%d", samples),
                     "--seed", format(a, "%d", seed_of(plan))));
    return true;
}

static ExpectedArgs expected_args(Arena *a, const Plan *plan, int group) {
    (void)a;
    (void)plan;
    (void)group;
    return (ExpectedArgs){.once = "-I --model --prompt-tokens --generation-tokens --repeats --seed"};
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
            output_problem(a, output, "a sample of %s has the wrong number of tokens", row.workload);
        PUSH(a, row.samples, member_number(item, rate));
    }
    if ((double)row.samples.count != member_number(configuration, "repeats"))
        output_problem(a, output, "%s does not have one sample for each repeat", row.workload);
    return row;
}

static const char *const benchmark_heading = "Timing with prompt_tokens=";

// One phase of what `mlx_lm.benchmark` prints: a heading, and a line for each trial.
static Row read_benchmark_row(Arena *a, const char *text, const char *prefix, const char *phase) {
    const char *heading = rest_of_line(a, text_after(text, "Timing with "));
    double tokens = leading_number(text_after(heading, format(a, "%s_tokens=", phase)));
    Row row = {.workload = format(a, "%s%.0f", prefix, tokens), .unit = "tokens/s"};
    PUSH(a, row.settings, (Pair){"method", heading});
    for (const char *rest = text; (rest = text_after(rest, "\nTrial "));)
        PUSH(a, row.samples, leading_number(text_after(rest_of_line(a, rest), format(a, "%s_tps=", phase))));
    return row;
}

static void read_benchmark(Arena *a, const char *text, Output *output) {
    PUSH(a, output->rows, read_benchmark_row(a, text, "pp", "prompt"));
    PUSH(a, output->rows, read_benchmark_row(a, text, "tg", "generation"));
    if (contains(text_after(text, benchmark_heading), benchmark_heading))
        output_problem(a, output, "the file holds several runs; give each run a file of its own");
}

// Only the first sample's tokens are compared, since arms may take different numbers of samples.
static const char *generated_tokens(Arena *a, const Json *root) {
    Strings tokens = {0};
    const Json *list = member(cJSON_GetArrayItem(member(root, "samples"), 0), "tokens"), *token;
    cJSON_ArrayForEach (token, list)
        PUSH(a, tokens, format(a, "token %s", or_else(scalar_text(a, token), "?")));
    return join(a, tokens, "\n");
}

static void read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    if (printed->group < 0 && contains(printed->out, benchmark_heading)) {
        read_benchmark(a, printed->out, output);
        return;
    }
    const char *text = printed->out;
    const Json *root = json_next(a, &text), *runtime = member(root, "runtime"),
               *model = member(root, "model");
    if (!root) {
        output_problem(a, output, "the JSON is cut short or malformed");
        return;
    }
    PUSH(a, output->rows, read_row(a, root, "pp", "prompt", output));
    PUSH(a, output->rows, read_row(a, root, "tg", "generation", output));
    if (printed->group >= 0 && member_number(member(root, "configuration"), "seed") != seed_of(plan))
        output_problem(a, output, "the benchmark ran with another seed");

    const char *mlx = member_text(runtime, "mlx"), *mlx_lm = member_text(runtime, "mlx_lm");
    output->build = mlx && mlx_lm ? format(a, "mlx==%s mlx-lm==%s", mlx, mlx_lm) : NULL;
    output->model_label = member_text(model, "id");
    if (output->model_label)
        output->model =
            format(a, "%s@%s", output->model_label, or_else(member_text(model, "revision"), "unknown"));
    const char *tokens = generated_tokens(a, root);
    PUSH(a, output->results, (Result){.name = "the generated tokens", .text = tokens});
    output->blank = is_blank(tokens) ? "the list of generated tokens" : NULL;
    EACH (workload, plan->workloads)
        output->context += workload->prompt + workload->generate;
    output->gpu.device = member_text(runtime, "device");
    if (member(runtime, "metal"))
        gpu_claim_add(&output->gpu, cJSON_IsTrue(member(runtime, "metal")) ? GPU_METAL : GPU_NONE,
                      "MLX's default device is not a Metal GPU");
}

static bool recognises(const char *json) {
    return contains(json, benchmark_heading) ||
           (contains(json, "\"prompt_tps\"") && contains(json, "\"configuration\""));
}

const Engine engine_mlx = {
    .name = "mlx",
    .plan_keys = "workloads seed compare_output",
    .read_plan = read_plan,
    .put_defaults = put_defaults,
    .log_lacks_capabilities = true,
    .samples_cover_work = true,
    // MLX picks its kernels by the name of the GPU's architecture. This makes the host use the name that a
    // guest reports.
    .without_tensor_path = "MLX_METAL_GPU_ARCH=air64_v27",
    .build_spec = build_spec,
    .command = command,
    .expected_args = expected_args,
    .read = read_output,
    .recognises = recognises,
};
