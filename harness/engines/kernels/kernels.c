// The engine behind `run kernels`. It tests every type of weight and shape of attention, each on a generated
// model, and times nothing.
#include "engine/engine.h"
#include "engines/kernels/every_kernel.h"
#include "engines/llama/bench.h"
#include "engines/llama/perplexity.h"

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    if (!equal(plan->model, "kernels"))
        json_fail(r, plan->source, "the kernels engine takes \"model\": \"kernels\"");
}

static BuildSpec build_spec(const Plan *plan) {
    return engine_llama.build_spec(plan);
}

static const Scorer scorer = {.text = LLAMA_PERPLEXITY_TEXT,
                              .flag_variables = LLAMA_FLAG_VARIABLES,
                              .grid = grid_of_every_kernel,
                              .command = llama_perplexity_command,
                              .expected_args = llama_perplexity_expected_args};

const Engine engine_kernels = {
    .name = "kernels",
    .plan_keys = "",
    .read_plan = read_plan,
    .log_lacks_capabilities = true,
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .scorer = &scorer,
    .build_spec = build_spec,
};
