#include "engines/server/io/session.h"

#include "base/embedded.h"
#include "engines/llama/perplexity.h"
#include "engines/server/io/requests.h"
#include "engines/server/settings.h"

#include <string.h>

#define REPLY_MARK "\n@reply "

static const char *path_for(const Plan *plan, const char *request) {
    if (is_served_by_ollama(plan))
        return "/api/generate";
    return equal(request, "picture") ? "/v1/chat/completions" : "/completion";
}

// The single requests come first, since concurrent ones leave the server in a state that is not repeatable.
static void add_trial(Buffer *steps, const Plan *plan, int samples) {
    const char *path = path_for(plan, NULL);
    buffer_addf(steps, "post %s warm\n", path);
    if (is_served_by_ollama(plan))
        buffer_add(steps, "get /api/ps loaded\n");
    for (int sample = 1; sample <= samples; sample++) {
        buffer_addf(steps, "post %s first %d\npost %s single %d\n", path, sample, path, sample);
        if (server_is_shown_picture(plan))
            buffer_addf(steps, "post %s picture %d\n", path_for(plan, "picture"), sample);
    }
    for (int sample = 1; sample <= samples; sample++) {
        for (int n = 1; n <= REQUESTS_AT_ONCE; n++)
            buffer_addf(steps, "start %s together%d %d\n", path, n, sample);
        buffer_add(steps, "wait\n");
    }
}

// `questions` is a list such as "single:1:12,together2:1:40": the request, its sample, and the tokens wanted.
static void add_questions(Buffer *steps, const Plan *plan, const char *questions) {
    Strings all = split(steps->arena, questions, ',');
    EACH (question, all) {
        Strings parts = split(steps->arena, *question, ':');
        buffer_addf(steps, "post %s %s" WITH_LOGPROBS " %s %s\n", path_for(plan, parts.at[0]), parts.at[0],
                    parts.at[1], parts.at[2]);
    }
}

// Adds the step that fills the context, followed by the words for its prompt. They form numbered sentences,
// in a pseudo-random order that is the same on every machine. A word is at least one token, so `context`
// words are enough. The first try is short, to learn how many tokens a word takes.
static void add_fill(Buffer *steps, const Plan *plan, int context) {
    Arena *a = steps->arena;
    Strings all = split(a, replace_all(a, embedded(LLAMA_PERPLEXITY_TEXT), ". ", ".\n"), '\n');
    LIST(Strings) sentences = {0};
    EACH (sentence, all)
        if (!strpbrk(*sentence, "\"\\\t"))
            PUSH(a, sentences, split(a, *sentence, ' '));
    buffer_addf(steps, "fill %s %d %d %d\n", path_for(plan, NULL), context - context / 50 - DEEP_REPLY_TOKENS,
                context / 10, DEEP_REPLY_TOKENS);
    for (size_t words = 0, seed = 0; sentences.count && words < (size_t)context;) {
        seed = (seed * 75 + 74) % 65537;
        Strings sentence = sentences.at[seed % sentences.count];
        buffer_addf(steps, "Entry\n%zu:\n", seed);
        EACH (word, sentence)
            buffer_addf(steps, "%s\n", *word);
        words += 2 + sentence.count;
    }
}

// Returns the server's environment. If a variable appears twice, the later value wins.
static Strings variables_for(Arena *a, const Plan *plan, const SupervisedSpec *spec, bool is_measured) {
    Strings env = {0};
    if (is_served_by_ollama(plan))
        push_all(a, &env,
                 STRINGS("OLLAMA_KEEP_ALIVE=-1",
                         format(a, "OLLAMA_CONTEXT_LENGTH=%s", spec->argv.at[SCRIPT_CONTEXT_AT])));
    if (is_served_by_ollama(plan) && is_measured)
        PUSH(a, env, format(a, "OLLAMA_NUM_PARALLEL=%d", REQUESTS_AT_ONCE));
    // An empty value, as from an unset shell variable, must not undo a default.
    EACH (variable, spec->env)
        if (!starts_with(*variable, "OLLAMA_") || *text_after(*variable, "="))
            PUSH(a, env, *variable);
    // Turn off llama-server's prompt cache. Whatever a request says, it would otherwise save each prompt to
    // memory while the next request waits.
    if (is_measured)
        PUSH(a, env, "LLAMA_ARG_CACHE_RAM=0");
    return env;
}

bool session_begin(Arena *a, Staging *staging, const Arm *arm, const Process *process, SupervisedSpec *spec,
                   Error *err) {
    (void)process;
    const Plan *plan = staging->setup->plan;
    const char *task = spec->argv.at[SCRIPT_TASK_AT];
    Buffer steps = {.arena = a};
    if (equal(task, "serve"))
        buffer_add(&steps, "serve\n");
    else if (equal(task, "fill"))
        add_fill(&steps, plan, (int)leading_number(spec->argv.at[SCRIPT_CONTEXT_AT]));
    else if (contains(task, ":"))
        add_questions(&steps, plan, task);
    else
        add_trial(&steps, plan, (int)leading_number(task));
    spec->env = variables_for(a, plan, spec, !among(task, "serve fill"));
    File staged;
    if (!stage_bytes(staging->setup, machine_named(staging->machines, arm->machine), "requests",
                     buffer_bytes(&steps), &staged, err))
        return false;
    spec->input = staged.path;
    return true;
}

typedef struct {
    const char *name, *seconds, *body;
} ServerReply;
typedef LIST(ServerReply) ServerReplies;

static ServerReplies replies_in(Arena *a, const char *printed) {
    ServerReplies replies = {0};
    for (const char *at = printed; (at = text_after(at, REPLY_MARK));) {
        const char *heading = rest_of_line(a, at), *body = at + strcspn(at, "\n"),
                   *end = strstr(body, REPLY_MARK);
        PUSH(a, replies,
             (ServerReply){.name = copy_n(a, heading, strcspn(heading, " ")),
                           .seconds = text_after(heading, " "),
                           .body = trimmed(a, body, end ? (size_t)(end - body) : strlen(body))});
    }
    return replies;
}

// If there is no such reply, `seconds` and `body` are both the JSON text "null".
static ServerReply reply_named(ServerReplies replies, const char *name) {
    EACH (reply, replies)
        if (equal(reply->name, name) && reply->seconds && *reply->body)
            return *reply;
    return (ServerReply){.seconds = "null", .body = "null"};
}

// Returns false if the server did not get as far as this sample.
static bool add_sample(Buffer *out, ServerReplies replies, int sample) {
    Arena *a = out->arena;
    Strings seconds = {0}, bodies = {0};
    for (int n = 1; n <= REQUESTS_AT_ONCE; n++) {
        ServerReply reply = reply_named(replies, format(a, "together%d:%d", n, sample));
        if (!reply.name)
            return false;
        PUSH(a, seconds, reply.seconds);
        PUSH(a, bodies, reply.body);
    }
    buffer_addf(out,
                "{\"picture\": %s, \"loaded\": %s, \"first_token_seconds\": %s, \"single\": %s, "
                "\"together_seconds\": [%s], \"together\": [%s]}\n",
                reply_named(replies, format(a, "picture:%d", sample)).body,
                reply_named(replies, "loaded").body,
                reply_named(replies, format(a, "first:%d", sample)).seconds,
                reply_named(replies, format(a, "single:%d", sample)).body, join(a, seconds, ","),
                join(a, bodies, ","));
    return true;
}

bool session_end(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended, Process *process,
                 Error *err) {
    (void)staging;
    (void)arm;
    (void)err;
    ServerReplies replies = replies_in(a, ended->out);
    Buffer out = {.arena = a};
    for (int sample = 1; add_sample(&out, replies, sample);)
        sample++;
    EACH (reply, replies)
        if (kind_gives_logprobs(process->kind))
            buffer_addf(&out, "{\"request\": \"%s\", \"reply\": %s}\n",
                        replace_all(a, reply->name, WITH_LOGPROBS, ""), reply->body);
    process->out = buffer_text(&out);
    return true;
}
