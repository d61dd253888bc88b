// The server engine: a model behind llama-server or Ollama. This file has its plan and its command line.
// io/ starts the server and sends it requests, and replies.c reads the answers.
#include "base/json_write.h"
#include "engine/engine.h"
#include "engines/llama/flags.h"
#include "engines/server/arguments.h"
#include "engines/server/checks.h"
#include "engines/server/logprobs.h"
#include "engines/server/replies.h"
#include "engines/server/scorer.h"
#include "engines/server/served.h"
#include "engines/server/settings.h"
#include "plan/setting.h"
#include "plan/workloads.h"

#include <math.h>

static const char *const accepted_name = "accepted", *const image_name = "image";

static void read_arguments(JsonReader *r, Plan *plan, ServerSettings *settings) {
    plan->command = json_strings(r, plan->source, "arguments");
    plan->words_name_the_work = plan->command.count;
    plan->files = json_pairs(r, plan->source, "files");
    settings->flags = server_flags(r->arena, plan->command);
    settings->drafts = server_has_drafter(settings->flags);
    settings->has_image = server_is_shown_picture(plan);
    EACH (flag, settings->flags)
        EACH (workload, plan->workloads)
            PUSH(r->arena, workload->flags, *flag);
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    plan->runner = json_choice(r, plan->source, "server", "llama-server ollama", "llama-server");
    plan->compare_output = true;
    plan->inject_children = true; // Ollama runs the model in a child process
    plan->stock_may_fail = json_bool(r, plan->source, "stock_may_fail", false);
    workloads_read_pair(r, plan);
    ServerSettings *settings = NEW(r->arena, ServerSettings, 1);
    plan->settings = settings;
    json_int(r, plan->source, "max_threads", 1, 4096, 0);
    json_string(r, plan->source, "served_name", NULL);
    read_arguments(r, plan, settings);
    if (r->failed)
        return;
    const char *together = format(r->arena, "%s x%d", plan->workloads.at[1].name, REQUESTS_AT_ONCE);
    PUSH(r->arena, plan->workloads, (Workload){.name = "first token", .unit = "ms", .lower_is_better = true});
    PUSH(r->arena, plan->workloads, (Workload){.name = together, .unit = "tokens/s"});
    if (settings->drafts)
        PUSH(r->arena, plan->workloads, (Workload){.name = accepted_name, .unit = SHARE_UNIT});
    if (settings->has_image)
        PUSH(r->arena, plan->workloads,
             (Workload){.name = image_name, .unit = "ms", .lower_is_better = true});
}

static void put_defaults(const Plan *plan, Json *document) {
    put_text(document, "server", plan->runner);
}

static double flag_number(const Plan *plan, const char *name) {
    return leading_number(llama_flag_value(server_settings(plan)->flags, name));
}

static bool has_projector(const Plan *plan) {
    return llama_last_flag(server_settings(plan)->flags, "--mmproj") || pair_value(plan->files, "projector");
}

static const char *refusal(Arena *a, const Plan *plan) {
    const ServerSettings *settings = server_settings(plan);
    if (is_served_by_ollama(plan) && plan->command.count)
        return "Ollama takes no arguments here. Set its variables with --env, or use --serve llama-server";
    if (settings->has_image && !has_projector(plan))
        return is_served_by_ollama(plan)
                   ? "--image needs a projector, and this model has none. Leave out --image"
                   : "--image needs a projector; add -- --mmproj FILE";
    double context = flag_number(plan, "-c"), asked = flag_number(plan, "-np"),
           slots = asked >= 1 ? asked : (int)REQUESTS_AT_ONCE;
    int needed = server_prompt_words(plan) + server_reply_tokens(plan);
    // In a unified cache, only the requests in flight take a share.
    slots = llama_last_flag(settings->flags, "-kvu") ? fmin(slots, REQUESTS_AT_ONCE) : slots;
    if (context > 0 && context / slots < needed)
        return format(
            a,
            "a request takes about %d tokens, and -c %.0f is shared among %.0f slots. Raise -c, or add -np 1",
            needed, context, slots);
    return server_flags_refusal(a, settings->flags);
}

// Returns a context size that is enough for one request. A word may take two tokens, and a large photo takes
// thousands.
static int context_of_a_slot(const Plan *plan) {
    return (int)fmin(MAX_CONTEXT, 2.0 * server_prompt_words(plan) + server_reply_tokens(plan) + 64 +
                                      (has_projector(plan) ? 4096 : 0));
}

// `task` is server.sh's TASK argument: a number of samples, or a list of requests for logprobs.
static void add_command(Arena *a, const Plan *plan, const StagedBuild *build, const char *task,
                        Strings *argv) {
    *argv = served_script_words(a, plan, build, task, context_of_a_slot(plan));
    if (is_served_by_ollama(plan))
        return;
    double slots = fmax(REQUESTS_AT_ONCE, flag_number(plan, "-np"));
    push_all(a, argv,
             STRINGS("-ngl", "999", "-np", format(a, "%d", REQUESTS_AT_ONCE), "-c",
                     format(a, "%.0f", slots * context_of_a_slot(plan))));
    if (served_threads(plan, build))
        push_all(a, argv, STRINGS("-t", format(a, "%d", served_threads(plan, build))));
    add_log_level(a, build->help, argv);
    EACH (word, plan->command)
        PUSH(a, *argv, with_files(a, *word, build->files));
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    (void)group;
    if (server_reply_tokens(plan) < 2)
        return FAIL(err, STATUS_INPUT,
                    "a server's generation is timed from its second token on, so ask for tg2 or more");
    add_command(a, plan, build, format(a, "%d", samples), argv);
    return true;
}

static Strings logprobs_command(Arena *a, const Plan *plan, const StagedBuild *build, Questions questions) {
    Strings asked = {0}, argv = {0};
    EACH (question, questions)
        PUSH(a, asked,
             format(a, "%s:%.0f", question->request, fmin(question->tokens, server_reply_tokens(plan))));
    add_command(a, plan, build, join(a, asked, ","), &argv);
    return argv;
}

static ExpectedArgs expected_args(Arena *a, const Plan *plan, int group) {
    (void)a;
    (void)group;
    return (ExpectedArgs){.last_words = plan->command,
                          .once = "--api-key --api-key-file --picture -- -ngl -np -c -t -lv"};
}

static bool judges_value(Arena *a, const char *previous, const char *word) {
    Pairs flags = server_flags(a, looks_like_flag(word) ? STRINGS(word) : STRINGS(previous, word));
    const LlamaFlag *row = llama_flag(flags.count ? flags.at->key : "");
    return row->effect == IN_A_MODE || row->effect == REPEATED || row == llama_flag("--spec-type");
}

static const char *flag_for_cpu(const Plan *plan, bool has_all_layers) {
    return server_flag_for_cpu(server_settings(plan)->flags, has_all_layers);
}

// A control run takes as many samples as the unlocked arm. Each sample is a different request, so with fewer
// samples it might never reach the request that failed.
static int control_samples(const Plan *plan) {
    return plan->core[UNLOCKED].samples;
}

// With no host, the replies are compared with stock's. So stock must be sent every request that unlocked is.
static bool fit_stock(const Plan *plan, int cores, Json *document) {
    (void)cores;
    if (plan_role(plan, HOST) || plan->core[STOCK].samples >= control_samples(plan))
        return false;
    put_number(document, "samples", control_samples(plan));
    return true;
}

static const char *repeat_words(Arena *a, const Plan *plan, Json *request) {
    const char *pulled = member_text(plan->source, "served_name");
    if (pulled)
        put_text(request, "what", format(a, "ollama:%s", pulled));
    put_text(request, "--serve", plan->runner);
    put_text(request, "--image", pair_value(plan->files, "image") ? "{image}" : NULL);
    return NULL;
}

extern const struct EngineIo server_io;

const Engine engine_server = {
    .name = "server",
    .io = &server_io,
    .plan_keys = "workloads server stock_may_fail arguments files max_threads served_name " CONTEXT_KEYS,
    .read_plan = read_plan,
    .refusal = refusal,
    .put_defaults = put_defaults,
    .fit = fit_stock,
    .control_samples = control_samples,
    .log_lacks_capabilities = true,
    .has_gguf_model = true,
    .gets_base_environment = true,
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .scorer = &server_scorer,
    .build_spec = served_build_spec,
    .command = command,
    .logprobs_command = logprobs_command,
    .expected_args = expected_args,
    .judges_value = judges_value,
    .flag_for_cpu = flag_for_cpu,
    .read = server_read_replies,
    .read_logprobs = server_read_logprobs,
    .check_pins = server_check_pins,
    .check_output = server_check_output,
    .repeat_words = repeat_words,
};
