// Each prompt starts with a different word, so that the server's prompt cache can't supply any of it.
#include "engines/server/io/requests.h"

#include "base/file.h"
#include "base/json_write.h"
#include "engines/server/io/ollama_create.h"
#include "engines/server/settings.h"

#include <sodium.h>
#include <string.h>

typedef struct {
    const char *ollama_model; // NULL for llama-server
    int words, tokens;        // the length of a prompt in words, and of its reply in tokens
    int threads;
} ServerWork;

// A red disc on white, as a PNG of 32 by 32 pixels.
static const char *const own_picture =
    "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgAQMAAABJtOi3AAAABlBMVEX////gEBCrVQHrAA"
    "AAM0lEQVR42mNgwA/4PwAJ+z9Aov4fkPj/n4GB8f//BgjB/P//AWIIhA6wARCjwIaCjccH"
    "AIXQK285UflmAAAAAElFTkSuQmCC";

// The ending of a timed prompt. Ollama stops as soon as the model ends its text, and a model rarely does that
// at the start of a long list.
static const char *const listing =
    "Here are 500 facts about that town:\n1. It is old.\n2. It lies by the sea.\n3.";

// Returns the filler for a prompt of `words` words, leaving room for the prompt's ending. Each word is about
// one token.
static const char *filler(Arena *a, int words) {
    enum { ENDING_WORDS = 24 };
    Strings sentence = split(
        a, "The old road runs down from the hills to the sea and a small town has grown up where it ends",
        ' ');
    Buffer b = {.arena = a};
    for (int i = 0; i < words - ENDING_WORDS; i++)
        buffer_addf(&b, "%s ", sentence.at[(size_t)i % sentence.count]);
    return buffer_text(&b);
}

// Asks for greedy sampling. The penalties are turned off, since a penalty can keep the likeliest token from
// being chosen, and Ollama applies one by default.
static void put_greedy(Json *object) {
    put_number(object, "temperature", 0);
    put_number(object, "seed", 1);
    put_number(object, "repeat_penalty", 1);
    put_number(object, "presence_penalty", 0);
    put_number(object, "frequency_penalty", 0);
}

static Json *completion(Arena *a, const ServerWork *work, const char *prompt, int tokens) {
    Json *root = new_object(a);
    put_text(root, "prompt", prompt);
    if (work->ollama_model) {
        put_text(root, "model", work->ollama_model);
        put_bool(root, "raw", true);
        put_bool(root, "stream", false);
        Json *options = put_object(root, "options");
        put_greedy(options);
        put_number(options, "num_predict", tokens);
        put_number(options, "num_thread", work->threads);
        put_array(options, "stop"); // no stop sequences, since the model's own would end the reply early
    } else {
        put_greedy(root);
        put_number(root, "dry_multiplier", 0);
        put_number(root, "xtc_probability", 0);
        put_number(root, "n_predict", tokens);
        put_bool(root, "cache_prompt", false);
        put_bool(root, "ignore_eos", true);
        put_strings(root, "response_fields", STRINGS("content", "timings", "tokens_evaluated"));
    }
    return root;
}

static Json *timed(Arena *a, const ServerWork *work, const char *label, int tokens, const char *ending) {
    return completion(a, work, format(a, "%s %s%s", label, filler(a, work->words), ending), tokens);
}

static const char *in_base64(Arena *a, Bytes bytes) {
    size_t size = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(NEW(a, char, size), size, (const unsigned char *)bytes.data, bytes.size,
                             sodium_base64_VARIANT_ORIGINAL);
}

static Json *about_picture(Arena *a, const ServerWork *work) {
    static const char *const asked = "Question @SAMPLE@: describe this picture in detail.";
    if (work->ollama_model) {
        Json *root = completion(a, work, asked, work->tokens);
        put_bool(root, "raw", false);
        put_bool(root, "think", false);
        put_strings(root, "images", STRINGS("@MIDDLE@"));
        return root;
    }
    Json *root = new_object(a), *message = put_object(put_array(root, "messages"), NULL),
         *content = put_array(message, "content");
    Json *picture = put_object(content, NULL), *question = put_object(content, NULL);
    put_text(message, "role", "user");
    put_text(picture, "type", "image_url");
    put_text(put_object(picture, "image_url"), "url", "data:image/png;base64,@MIDDLE@");
    put_text(question, "type", "text");
    put_text(question, "text", asked);
    put_greedy(root);
    put_number(root, "max_tokens", work->tokens);
    put_bool(root, "cache_prompt", false);
    return root;
}

static void add_request(Arena *a, Pairs *files, const char *name, const Json *request) {
    const char *text = json_print(a, request),
               *middle = equal(name, "create") ? NULL : strstr(text, "@MIDDLE@");
    // @MIDDLE@ stands for a picture or a long prompt, which is too large to copy into every request. The
    // request is saved as two halves, and server.sh puts that text between them.
    PUSH(a, *files,
         (Pair){format(a, "%s.json", name), middle ? copy_n(a, text, (size_t)(middle - text)) : text});
    if (middle)
        PUSH(a, *files, (Pair){format(a, "%s-end.json", name), middle + strlen("@MIDDLE@")});
}

// Makes the request also ask for the log-probabilities of its first @TOKENS@ tokens.
static void ask_for_logprobs(Json *request) {
    enum { LIKELIEST = 5 };
    if (member(request, "n_predict")) {
        put_text(request, "n_predict", "@TOKENS@");
        put_number(request, "n_probs", LIKELIEST);
        put_strings(request, "response_fields",
                    STRINGS("content", "completion_probabilities", "tokens_evaluated"));
    } else {
        Json *options = member(request, "options");
        put_text(options ? options : request, options ? "num_predict" : "max_tokens", "@TOKENS@");
        put_bool(request, "logprobs", true);
        put_number(request, "top_logprobs", LIKELIEST);
    }
}

static void add_with_logprobs(Arena *a, Pairs *files, const char *name, Json *request) {
    add_request(a, files, name, request);
    ask_for_logprobs(request);
    add_request(a, files, format(a, "%s" WITH_LOGPROBS, name), request);
}

// Adds the request that fills the context. Its first line gives a password and its last line asks for it, so
// the reply is right only if the model attends to the whole prompt.
static void add_deep_request(Arena *a, const ServerWork *work, Pairs *files) {
    Json *request =
        completion(a, work,
                   "Log @SAMPLE@. Its password is amber lantern 7316.\n@MIDDLE@\nThat was the last "
                   "entry. As its first line says, the password of this log is",
                   DEEP_REPLY_TOKENS);
    ask_for_logprobs(request);
    add_request(a, files, "deep", request);
}

static void add_timed_requests(Arena *a, const ServerWork *work, Pairs *files) {
    add_request(a, files, "warm", timed(a, work, "Warm", 2, listing));
    add_request(a, files, "first", timed(a, work, "A@SAMPLE@", 1, listing));
    add_with_logprobs(a, files, "single", timed(a, work, "B@SAMPLE@", work->tokens, listing));
    for (int n = 1; n <= REQUESTS_AT_ONCE; n++) {
        // Concurrent requests can differ in the last bits of their logits. They ask the model to count, where
        // so small a difference hardly ever changes a token.
        const char *counting = format(a, "Count on to 9999: %d01, %d02, %d03,", n, n, n);
        add_with_logprobs(a, files, format(a, "together%d", n),
                          timed(a, work, format(a, "%c@SAMPLE@", 'B' + n), work->tokens, counting));
    }
}

bool server_requests(Arena *a, const Plan *plan, const StagedBuild *build, Pairs files, Pairs *texts,
                     Error *err) {
    ServerWork work = {.ollama_model = is_served_by_ollama(plan) ? served_name(a, plan) : NULL,
                       .threads = served_threads(plan, build)};
    *texts = (Pairs){0};
    add_deep_request(a, &work, texts);
    if (!measures_server(plan))
        return true;
    work.words = plan->workloads.at[0].prompt;
    work.tokens = plan->workloads.at[1].generate;
    add_timed_requests(a, &work, texts);
    Bytes picture = {0};
    if (pair_value(files, "image") && !read_file(a, pair_value(files, "image"), 32 * MIB, &picture, err))
        return false;
    if (server_is_shown_picture(plan)) {
        add_with_logprobs(a, texts, "picture", about_picture(a, &work));
        PUSH(a, *texts, (Pair){"picture.base64", picture.size ? in_base64(a, picture) : own_picture});
    }
    if (!work.ollama_model)
        return true;
    Json *creation = new_object(a);
    if (!ollama_put_creation(a, work.ollama_model, plan->files, files, creation, err))
        return false;
    add_request(a, texts, "create", creation);
    return true;
}

Pair server_greeting(Arena *a, const Plan *plan) {
    bool is_ollama = is_served_by_ollama(plan);
    Json *root = new_object(a), *options = is_ollama ? put_object(root, "options") : root;
    put_text(root, "model", served_name(a, plan));
    put_text(root, "prompt", "Good morning,");
    put_bool(root, "stream", false);
    put_number(options, "temperature", 0);
    put_number(options, is_ollama ? "num_predict" : "n_predict", 2);
    return (Pair){is_ollama ? "/api/generate" : "/completion", json_print(a, root)};
}
