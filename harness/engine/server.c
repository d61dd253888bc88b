// A model behind llama-server or Ollama. server.sh starts the server, sends the requests and prints
// each reply; the figures come from the server's own timings and from curl's clock.
#include "base/json_write.h"
#include "engine/engine.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

enum { FIRST_TOKEN = 2, TOGETHER = 3, REQUESTS_AT_ONCE = 4 }; // the workloads after the plan's two

// A prompt of which more than this share came from a cache would flatter its sample.
static const double most_cached = 0.25;

static bool is_ollama(const Plan *plan) {
    return equal(plan->runner, "ollama");
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    plan->runner = json_choice(r, plan->source, "server", "llama-server ollama", "llama-server");
    plan->compare_output = true;
    plan->inject_children = true; // Ollama computes in a child
    plan->stock_may_fail = json_bool(r, plan->source, "stock_may_fail", false);
    workloads_read_pair(r, plan);
    if (r->failed)
        return;
    const char *together = format(r->arena, "%s x%d", plan->workloads.at[1].name, REQUESTS_AT_ONCE);
    PUSH(r->arena, plan->workloads, (Workload){.name = "first token", .unit = "ms", .lower_is_better = true});
    PUSH(r->arena, plan->workloads, (Workload){.name = together, .unit = "tokens/s"});
}

static void put_defaults(const Plan *plan, Json *document) {
    put_text(document, "server", plan->runner);
}

static BuildSpec build_spec(const Plan *plan) {
    return (BuildSpec){.kind = is_ollama(plan) ? BUILD_PROGRAM : BUILD_LLAMA_CPP,
                       .program = plan->runner,
                       .script = "harness/engine/server.sh"};
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    (void)group;
    (void)err;
    push_all(a, argv,
             STRINGS("/bin/sh", build->script, plan->runner, build->program,
                     pair_value(build->files, "model"), format(a, "%d", samples),
                     format(a, "%d", plan->workloads.at[0].prompt),
                     format(a, "%d", plan->workloads.at[1].generate), format(a, "%d", build->threads)));
    return true;
}

// One reply, in either server's words.
typedef struct {
    const char *text;
    double prompt_tokens, cached_tokens, prompt_seconds, tokens, seconds;
} Completion;

static Completion read_completion(const Json *reply) {
    const Json *timings = member(reply, "timings");
    if (timings)
        return (Completion){.text = member_text(reply, "content"),
                            .prompt_tokens = member_number(timings, "prompt_n"),
                            .cached_tokens =
                                member_number(reply, "tokens_evaluated") - member_number(timings, "prompt_n"),
                            .prompt_seconds = member_number(timings, "prompt_ms") / 1e3,
                            .tokens = member_number(timings, "predicted_n"),
                            .seconds = member_number(timings, "predicted_ms") / 1e3};
    return (Completion){.text = member_text(reply, "response"),
                        .prompt_tokens = member_number(reply, "prompt_eval_count"),
                        .cached_tokens = member_number(reply, "prompt_eval_cached_count"),
                        .prompt_seconds = member_number(reply, "prompt_eval_duration") / 1e9,
                        .tokens = member_number(reply, "eval_count"),
                        .seconds = member_number(reply, "eval_duration") / 1e9};
}

static void read_sample(Arena *a, const Json *sample, Output *output) {
    Row *rows = output->rows.at;
    Completion single = read_completion(member(sample, "single"));
    if (single.cached_tokens > most_cached * single.prompt_tokens)
        output_problem(a, output, "the server took %.0f tokens of a prompt from its cache",
                       single.cached_tokens);
    output->text = format(a, "%s%s\n(end of a reply)\n", or_else(output->text, ""), or_else(single.text, ""));
    if (!rows[0].samples.count)
        PUSH(a, rows[0].settings, (Pair){"prompt tokens", format(a, "%.0f", single.prompt_tokens)});
    PUSH(a, rows[0].samples, single.prompt_tokens / single.prompt_seconds);
    PUSH(a, rows[1].samples, single.tokens / single.seconds);
    PUSH(a, rows[FIRST_TOKEN].samples, 1e3 * member_number(sample, "first_token_seconds"));

    const Json *replies = member(sample, "together"), *times = member(sample, "together_seconds"), *item;
    double tokens = 0, seconds = 0;
    cJSON_ArrayForEach (item, replies)
        tokens += read_completion(item).tokens;
    cJSON_ArrayForEach (item, times)
        seconds = fmax(seconds, cJSON_GetNumberValue(item));
    if (cJSON_GetArraySize(replies) != REQUESTS_AT_ONCE)
        output_problem(a, output, "it did not answer %d requests at once", REQUESTS_AT_ONCE);
    PUSH(a, rows[TOGETHER].samples, tokens / seconds);
}

static void read_output(Arena *a, const Plan *plan, const Printed *printed, Output *output) {
    output->text_grows = true;
    EACH (workload, plan->workloads)
        PUSH(a, output->rows, (Row){.workload = workload->name, .unit = workload->unit});
    for (const char *at = printed->out;
         output->rows.count && *(at += strspn(at, " \n")) && !output->problem;) {
        Arena tree = {0};
        const Json *sample = json_next(&tree, &at);
        if (sample)
            read_sample(a, sample, output);
        else
            output_problem(a, output, "a reply is not JSON");
        arena_free(&tree);
    }
}

const Engine engine_server = {
    .name = "server",
    .plan_keys = "workloads server stock_may_fail",
    .read_plan = read_plan,
    .put_defaults = put_defaults,
    .build_spec = build_spec,
    .command = command,
    .read = read_output,
};
