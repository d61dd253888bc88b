// Reading a server's trial. Each sample is one JSON object that holds the replies to several requests. The
// figures come from the server's own timings, and from curl's clock.
#include "engines/server/replies.h"

#include "engines/llama/flags.h"
#include "engines/server/arguments.h"
#include "engines/server/logprobs.h"
#include "engines/server/served.h"
#include "engines/server/settings.h"

#include <math.h>
#include <string.h>

enum { FIRST_TOKEN = 2, TOGETHER = 3 }; // indexes into the workloads, after pp (0) and tg (1)

// If more than this share of a prompt came from a cache, its sample would look faster than it was.
static const double most_cached = 0.25;

// A sample is invalid if the reply has less than `least_reply` of the tokens asked for, or if the server read
// fewer than `least_prompt` tokens for each word of the prompt.
static const double least_reply = 0.75, least_prompt = 0.5;

// A figure must be above zero, so an acceptance rate of zero is reported as this value.
static const double least_accepted = 0.0001;

// One reply from llama-server or Ollama, in a form common to both.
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
    int asked = server_reply_tokens(plan);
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
    else if (!(reply->prompt_tokens + fmax(0, reply->cached_tokens) >=
               least_prompt * server_prompt_words(plan)))
        output_problem(a, output, "the server read %.0f tokens of a prompt of %d words", reply->prompt_tokens,
                       server_prompt_words(plan));
}

// Whether the text is blank or repeats one token. A model whose logits are NaN does that, often with "!" or
// "G".
static bool proves_nothing(const char *text) {
    enum { LONGEST_TOKEN = 16, REPEATS = 4 };
    size_t size = strlen(text);
    for (size_t token = 1; token <= LONGEST_TOKEN && REPEATS * token <= size; token++)
        if (starts_with(text, text + token))
            return true;
    return is_blank(text) || !text[strspn(text, "! \n")];
}

// Checks the reply's length, and adds its text to the results that the arms are compared by.
static void take_reply(Arena *a, const Plan *plan, const Completion *reply, Result result, Output *output) {
    check_length(a, plan, reply, output);
    result.text = text_copy(a, or_else(reply->text, ""));
    PUSH(a, output->results, result);
    if (proves_nothing(result.text))
        output->blank = or_else(output->blank, result.name);
    output->context = (int)fmax(output->context, fmin(1e9, reply->prompt_tokens + reply->tokens));
}

static void take_replies(Arena *a, const Plan *plan, const Json *sample, Output *output) {
    size_t number = output->rows.at[0].samples.count + 1, position = 0;
    Completion reply = read_completion(member(sample, "single"));
    take_reply(a, plan, &reply,
               (Result){.name = format(a, "the reply to request %zu", number),
                        .request = format(a, "single:%zu", number)},
               output);
    const Json *replies = member(sample, "together"), *item;
    cJSON_ArrayForEach (item, replies) {
        reply = read_completion(item);
        const char *name = format(a, "the reply to concurrent request %zu.%zu", number, ++position);
        if (position <= REQUESTS_AT_ONCE)
            take_reply(a, plan, &reply,
                       (Result){.name = name,
                                .request = format(a, "together%zu:%zu", position, number),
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
    // The count includes the end-of-text token, so 2 means a reply of only one real token.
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
    // The first token is produced while the prompt is read, so the server's generation time covers one token
    // fewer.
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
    if (server_settings(plan)->drafts)
        read_drafts(a, sample, printed->err, &rows[TOGETHER + 1], output);
    if (server_settings(plan)->has_image)
        read_picture(a, member(sample, "picture"), &LAST(output->rows), output);
}

// Reads from the log how llama-server placed its layers and sized its context. It may adjust both to the
// machine's free memory, so the arms can differ.
static void read_fit(Arena *a, Pairs flags, const char *log, Output *output) {
    // When the server moves experts to the CPU to save memory, its log still counts their layers as
    // offloaded. So the count of layers is not trusted after such a change.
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

void server_read_replies(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    Pairs flags = server_settings(plan)->flags;
    output->threads = server_threads(flags);
    EACH (workload, plan->workloads)
        PUSH(a, output->rows, (Row){.workload = workload->name, .unit = workload->unit});
    read_fit(a, flags, printed->err, output);
    const char *at = printed->out;
    // A sample with a problem does not stop the loop. The release that sealed the bundle may have counted
    // every sample, and we must be able to reproduce its figures.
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
