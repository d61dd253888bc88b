#include "engines/server/logprobs.h"

#include <math.h>

static const Json *or_json(const Json *one, const Json *other) {
    return one ? one : other;
}

static const Json *chat_choice(const Json *reply) {
    return cJSON_GetArrayItem(member(reply, "choices"), 0);
}

const char *server_reply_text(Arena *a, const Json *reply) {
    const Json *message = or_json(member(chat_choice(reply), "message"), reply);
    return format(a, "%s%s", or_else(member_text(message, "reasoning_content"), ""),
                  or_else(or_else(member_text(message, "content"), member_text(message, "response")), ""));
}

// A token may be a part of a character, which only its bytes can show.
static Choice read_choice(Arena *a, const Json *entry) {
    Buffer text = {.arena = a};
    const Json *bytes = member(entry, "bytes"), *byte;
    cJSON_ArrayForEach (byte, bytes)
        buffer_addf(&text, "%c", byte->valueint & 0xFF);
    return (Choice){.text = text.size ? buffer_text(&text)
                                      : text_copy(a, or_else(member_text(entry, "token"), "")),
                    .log_probability = member_number(entry, "logprob")};
}

static Logprobs read_reply(Arena *a, const char *request, const Json *reply) {
    Logprobs logprobs = {.request = text_copy(a, request),
                         .text = server_reply_text(a, reply),
                         .prompt_tokens = fmax(member_number(reply, "tokens_evaluated"),
                                               member_number(reply, "prompt_eval_count"))};
    const Json *entries = or_json(member(reply, "completion_probabilities"), member(reply, "logprobs")),
               *entry;
    entries = or_json(entries, member(member(chat_choice(reply), "logprobs"), "content"));
    cJSON_ArrayForEach (entry, entries) {
        TokenLogprobs token = {.chosen = read_choice(a, entry)};
        const Json *likeliest = member(entry, "top_logprobs"), *rival;
        cJSON_ArrayForEach (rival, likeliest)
            PUSH(a, token.likeliest, read_choice(a, rival));
        PUSH(a, logprobs.tokens, token);
    }
    return logprobs;
}

void server_read_logprobs(Arena *a, const RawOutput *printed, Output *output) {
    for (const char *at = printed->out; !output->problem && !is_blank(at);) {
        Arena tree = {0};
        const Json *answer = json_next(&tree, &at);
        if (member_text(answer, "request"))
            PUSH(a, output->logprobs, read_reply(a, member_text(answer, "request"), member(answer, "reply")));
        else
            output_problem(a, output, "a reply is not JSON");
        arena_free(&tree);
    }
    if (!output->logprobs.count)
        output_problem(a, output, "it printed no reply");
}
