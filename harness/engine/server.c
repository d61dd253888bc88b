// A model behind llama-server or Ollama. server.sh starts the server, sends the requests and prints
// each reply; the figures come from the server's own timings and from curl's clock.
#include "base/json_write.h"
#include "engine/engine.h"
#include "engine/llama_flags.h"
#include "engine/llama_perplexity.h"
#include "engine/served.h"
#include "engine/server_arguments.h"
#include "engine/server_logprobs.h"
#include "engine/server_requests.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

enum { FIRST_TOKEN = 2, TOGETHER = 3 }; // the workloads after the plan's two

// A prompt of which more than this share came from a cache would flatter its sample.
static const double most_cached = 0.25;

// A reply with under this share of the tokens asked for is other work, and so is a prompt with under
// half as many tokens as it has words.
static const double least_reply = 0.75, least_prompt = 0.5;

// A figure must be above zero, so a drafter that is always wrong is shown at this share.
static const double least_accepted = 0.0001;

static const char *const accepted_name = "accepted", *const image_name = "image";

typedef struct {
    Pairs flags;
    bool drafts, has_image;
} Settings;

static const Settings *settings_of(const Plan *plan) {
    return plan->settings;
}

static void read_arguments(JsonReader *r, Plan *plan, Settings *settings) {
    plan->command = json_strings(r, plan->source, "arguments");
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
    plan->inject_children = true; // Ollama computes in a child
    plan->stock_may_fail = json_bool(r, plan->source, "stock_may_fail", false);
    workloads_read_pair(r, plan);
    Settings *settings = NEW(r->arena, Settings, 1);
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

static int prompt_words(const Plan *plan) {
    return plan->workloads.at[0].prompt;
}

static int reply_tokens(const Plan *plan) {
    return plan->workloads.at[1].generate;
}

static double flag_number(const Plan *plan, const char *name) {
    return leading_number(llama_flag_value(settings_of(plan)->flags, name));
}

static bool has_projector(const Plan *plan) {
    return llama_last_flag(settings_of(plan)->flags, "--mmproj") || pair_value(plan->files, "projector");
}

static const char *refusal(Arena *a, const Plan *plan) {
    const Settings *settings = settings_of(plan);
    if (is_served_by_ollama(plan) && plan->command.count)
        return "Ollama takes no arguments here. Set its variables with --env, or use --serve llama-server";
    if (settings->has_image && !has_projector(plan))
        return is_served_by_ollama(plan)
                   ? "--image needs a projector, and this model has none. Leave out --image"
                   : "--image needs a projector; add -- --mmproj FILE";
    double context = flag_number(plan, "-c"), asked = flag_number(plan, "-np"),
           slots = asked >= 1 ? asked : (int)REQUESTS_AT_ONCE;
    int needed = prompt_words(plan) + reply_tokens(plan);
    // In a unified cache, only the requests in flight take a share.
    slots = llama_last_flag(settings->flags, "-kvu") ? fmin(slots, REQUESTS_AT_ONCE) : slots;
    if (context > 0 && context / slots < needed)
        return format(
            a,
            "a request takes about %d tokens, and -c %.0f is shared among %.0f slots. Raise -c, or add -np 1",
            needed, context, slots);
    return server_flags_refusal(a, settings->flags);
}

// A word may be two tokens, and a large photo takes thousands.
static int context_of_a_slot(const Plan *plan) {
    return (int)fmin(MAX_CONTEXT,
                     2.0 * prompt_words(plan) + reply_tokens(plan) + 64 + (has_projector(plan) ? 4096 : 0));
}

// `task` is one word of server.sh's.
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
    if (reply_tokens(plan) < 2)
        return FAIL(err, STATUS_INPUT,
                    "a server times the steps after its first token, so ask for tg2 or more");
    add_command(a, plan, build, format(a, "%d", samples), argv);
    return true;
}

static Strings logprobs_command(Arena *a, const Plan *plan, const StagedBuild *build, Questions questions) {
    Strings asked = {0}, argv = {0};
    EACH (question, questions)
        PUSH(a, asked, format(a, "%s:%.0f", question->request, fmin(question->tokens, reply_tokens(plan))));
    add_command(a, plan, build, join(a, asked, ","), &argv);
    return argv;
}

static ExpectedArgs planned(Arena *a, const Plan *plan, int group) {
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
    return server_flag_for_cpu(settings_of(plan)->flags, has_all_layers);
}

// One reply, in either server's words.
typedef struct {
    const char *text;
    double prompt_tokens, cached_tokens, prompt_seconds, tokens, seconds;
    double drafted, accepted;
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
                            .drafted = fmax(0, member_number(timings, "draft_n")),
                            .accepted = fmax(0, member_number(timings, "draft_n_accepted")),
                            .seconds = member_number(timings, "predicted_ms") / 1e3};
    return (Completion){.text = member_text(reply, "response"),
                        .prompt_tokens = member_number(reply, "prompt_eval_count"),
                        .cached_tokens = member_number(reply, "prompt_eval_cached_count"),
                        .prompt_seconds = member_number(reply, "prompt_eval_duration") / 1e9,
                        .tokens = member_number(reply, "eval_count"),
                        .seconds = member_number(reply, "eval_duration") / 1e9};
}

static void check_length(Arena *a, const Plan *plan, const Completion *reply, Output *output) {
    int asked = reply_tokens(plan);
    const char *fix = is_served_by_ollama(plan)
                          ? ". Ollama can't be told to go on, so ask for fewer tokens with "
                            "--workloads, or use --serve llama-server"
                          : "";
    if (isnan(reply->tokens))
        output_problem(a, output, "a reply was cut off with no timings, as when a model repeats one token%s",
                       fix);
    else if (reply->tokens < least_reply * asked)
        output_problem(a, output, "a reply stopped after %.0f of the %d tokens asked for%s", reply->tokens,
                       asked, fix);
    else if (!(reply->prompt_tokens + fmax(0, reply->cached_tokens) >= least_prompt * prompt_words(plan)))
        output_problem(a, output, "the server read %.0f tokens of a prompt of %d words", reply->prompt_tokens,
                       prompt_words(plan));
}

// A model whose logits are not numbers repeats one token, which is often "!" or "G".
static bool proves_nothing(const char *text) {
    enum { LONGEST_TOKEN = 16, REPEATS = 4 };
    size_t size = strlen(text);
    for (size_t token = 1; token <= LONGEST_TOKEN && REPEATS * token <= size; token++)
        if (starts_with(text, text + token))
            return true;
    return is_blank(text) || !text[strspn(text, "! \n")];
}

// Every reply is a result, once it is known to be the work asked for.
static void take_reply(Arena *a, const Plan *plan, const Completion *reply, Result result, Output *output) {
    check_length(a, plan, reply, output);
    result.text = text_copy(a, or_else(reply->text, ""));
    PUSH(a, output->results, result);
    if (proves_nothing(result.text))
        output->blank = or_else(output->blank, result.name);
    output->context = (int)fmax(output->context, fmin(1e9, reply->prompt_tokens + reply->tokens));
}

static void take_replies(Arena *a, const Plan *plan, const Json *sample, Output *output) {
    size_t number = output->rows.at[0].samples.count + 1, place = 0;
    Completion reply = read_completion(member(sample, "single"));
    take_reply(a, plan, &reply,
               (Result){.name = format(a, "the reply to request %zu", number),
                        .request = format(a, "single:%zu", number)},
               output);
    const Json *replies = member(sample, "together"), *item;
    cJSON_ArrayForEach (item, replies) {
        reply = read_completion(item);
        const char *name = format(a, "the reply to concurrent request %zu.%zu", number, ++place);
        if (place <= REQUESTS_AT_ONCE)
            take_reply(a, plan, &reply,
                       (Result){.name = name,
                                .request = format(a, "together%zu:%zu", place, number),
                                .may_race = true},
                       output);
    }
}

// Ollama's /api/ps says how much of the model is in the GPU's memory.
static void read_loaded(Arena *a, const Json *loaded, Output *output) {
    const Json *model = cJSON_GetArrayItem(member(loaded, "models"), 0);
    double share = member_number(model, "size_vram") / member_number(model, "size");
    if (share == 0)
        gpu_claim_add(&output->gpu, GPU_NONE, "Ollama has none of the model in the GPU's memory");
    else if (share < 1)
        gpu_claim_add(
            &output->gpu, GPU_PARTLY,
            format(a, "Ollama has only %.0f%% of the model in the GPU's memory", floor(100 * share)));
    else if (share == 1)
        gpu_claim_add(&output->gpu, GPU_METAL, NULL);
}

static void read_drafts(Arena *a, const Json *sample, const char *log, Row *row, Output *output) {
    Completion sum = read_completion(member(sample, "single"));
    const Json *replies = member(sample, "together"), *item;
    cJSON_ArrayForEach (item, replies) {
        Completion reply = read_completion(item);
        sum.drafted += reply.drafted;
        sum.accepted += reply.accepted;
    }
    if (sum.drafted == 0)
        output_problem(
            a, output, "the drafter never drafted a token. %s",
            contains(log, "not compatible")
                ? "The server's log says that the two models are not compatible, so choose a "
                  "drafter with the model's vocabulary"
                : "Use b7423 or later, and give a build that has --spec-type the value draft-simple");
    PUSH(a, row->samples, fmax(least_accepted, sum.accepted / sum.drafted));
}

// The figure is the time to read the picture and the question. The reply's own length does not count.
static void read_picture(Arena *a, const Json *reply, Row *row, Output *output) {
    Completion timed = read_completion(reply);
    Result result = {.name = format(a, "the reply to picture request %zu", row->samples.count + 1),
                     .request = format(a, "picture:%zu", row->samples.count + 1),
                     .text = server_reply_text(a, reply)};
    PUSH(a, output->results, result);
    // The count includes the token that ends the reply.
    if (proves_nothing(result.text) || timed.tokens <= 2)
        output->blank = or_else(output->blank, result.name);
    if (!row->samples.count)
        PUSH(a, row->settings, (Pair){"prompt tokens", format(a, "%.0f", timed.prompt_tokens)});
    PUSH(a, row->samples, 1e3 * timed.prompt_seconds);
}

static void read_sample(Arena *a, const Plan *plan, const RawOutput *printed, const Json *sample,
                        Output *output) {
    Row *rows = output->rows.at;
    Completion single = read_completion(member(sample, "single"));
    read_loaded(a, member(sample, "loaded"), output);
    take_replies(a, plan, sample, output);
    if (single.cached_tokens > most_cached * single.prompt_tokens)
        output_problem(a, output, "the server took %.0f tokens of a prompt from its cache",
                       single.cached_tokens);
    if (!rows[0].samples.count)
        PUSH(a, rows[0].settings, (Pair){"prompt tokens", format(a, "%.0f", single.prompt_tokens)});
    PUSH(a, rows[0].samples, single.prompt_tokens / single.prompt_seconds);
    // The first token comes with the prompt, so the server's clock covers one step fewer.
    PUSH(a, rows[1].samples, (single.tokens - !printed->counts_first_token) / single.seconds);
    PUSH(a, rows[FIRST_TOKEN].samples, 1e3 * member_number(sample, "first_token_seconds"));

    const Json *replies = member(sample, "together"), *times = member(sample, "together_seconds"), *item;
    double tokens = 0, seconds = 0;
    cJSON_ArrayForEach (item, replies)
        tokens += read_completion(item).tokens;
    cJSON_ArrayForEach (item, times)
        seconds = fmax(seconds, cJSON_GetNumberValue(item));
    if (cJSON_GetArraySize(replies) != REQUESTS_AT_ONCE)
        output_problem(a, output, "the server did not answer %d requests at once", REQUESTS_AT_ONCE);
    PUSH(a, rows[TOGETHER].samples, tokens / seconds);
    if (settings_of(plan)->drafts)
        read_drafts(a, sample, printed->err, &rows[TOGETHER + 1], output);
    if (settings_of(plan)->has_image)
        read_picture(a, member(sample, "picture"), &LAST(output->rows), output);
}

// llama-server may fit its layers and its context to each machine's free memory.
static void read_fit(Arena *a, Pairs flags, const char *log, Output *output) {
    // A fit that moves experts to the CPU still counts their layers as offloaded.
    bool was_fitted = contains(log, "fitting params") && !contains(log, "no changes needed");
    const char *for_cpu = server_flag_for_cpu(flags, metal_log_read(a, log).layers > 0 && !was_fitted);
    if (for_cpu)
        gpu_claim_add(&output->gpu, GPU_PARTLY,
                      format(a, "the server's %s can leave work on the CPU", for_cpu));
    const char *context = served_logged_context(log);
    if (context && output->rows.count)
        PUSH(a, output->rows.at[0].settings, (Pair){"context", rest_of_line(a, context)});
    output->context_unknown = !context && leading_number(llama_flag_value(flags, "-c")) == 0;
}

static void read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    Pairs flags = settings_of(plan)->flags;
    output->threads = server_threads(flags);
    EACH (workload, plan->workloads)
        PUSH(a, output->rows, (Row){.workload = workload->name, .unit = workload->unit});
    read_fit(a, flags, printed->err, output);
    const char *at = printed->out;
    // A sample with a problem does not stop the reading, since an earlier judge may have counted them all.
    for (bool readable = output->rows.count > 0; readable && *(at += strspn(at, " \n"));) {
        Arena tree = {0};
        const Json *sample = json_next(&tree, &at);
        readable = sample && output->rows.at[0].samples.count <= MAX_SAMPLES;
        if (readable)
            read_sample(a, plan, printed, sample, output);
        else
            output_problem(a, output, sample ? "the output has too many samples" : "a reply is not JSON");
        arena_free(&tree);
    }
}

const Engine engine_server = {
    .name = "server",
    .plan_keys = "workloads server stock_may_fail arguments files max_threads served_name " CONTEXT_KEYS,
    .read_plan = read_plan,
    .refusal = refusal,
    .put_defaults = put_defaults,
    .samples_differ = true,
    .has_gguf_model = true,
    .serves = true,
    .gets_base_environment = true,
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .scorer = &llama_perplexity_for_server,
    .build_spec = served_build_spec,
    .command = command,
    .logprobs_command = logprobs_command,
    .planned = planned,
    .judges_value = judges_value,
    .flag_for_cpu = flag_for_cpu,
    .read = read_output,
};
