// Each prompt starts with a word of its own, so that no cache has any of it.
#include "engine/server_requests.h"

#include "base/json_write.h"

#include <sodium.h>

// Ollama stops where the model ends its text, and a model rarely ends a long list that has just begun.
static const char *const listing =
    "Here are 500 facts about that town:\n1. It is old.\n2. It lies by the sea.\n3.";

// About a token for each word, leaving room for an ending.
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

// A penalty would choose other tokens than the probabilities show, and Ollama has one by default.
static void put_greedy(Json *object) {
    put_number(object, "temperature", 0);
    put_number(object, "seed", 1);
    put_number(object, "repeat_penalty", 1);
    put_number(object, "presence_penalty", 0);
    put_number(object, "frequency_penalty", 0);
}

static Json *completion(Arena *a, const ServerWork *work, const char *label, int tokens, const char *ending) {
    Json *root = new_object(a);
    put_text(root, "prompt", format(a, "%s %s%s", label, filler(a, work->words), ending));
    if (work->is_ollama) {
        put_text(root, "model", "m");
        put_bool(root, "raw", true);
        put_bool(root, "stream", false);
        Json *options = put_object(root, "options");
        put_greedy(options);
        put_number(options, "num_predict", tokens);
        put_number(options, "num_thread", work->threads);
        // Without it, Ollama picks one by the free memory of each machine.
        put_number(options, "num_batch", 512);
    } else {
        put_greedy(root);
        put_number(root, "n_predict", tokens);
        put_bool(root, "cache_prompt", false);
        put_bool(root, "ignore_eos", true);
        put_strings(root, "response_fields", STRINGS("content", "timings", "tokens_evaluated"));
    }
    return root;
}

static Json *about_picture(Arena *a, const ServerWork *work) {
    size_t size = sodium_base64_encoded_len(work->picture.size, sodium_base64_VARIANT_ORIGINAL);
    const char *encoded =
        sodium_bin2base64(NEW(a, char, size), size, (const unsigned char *)work->picture.data,
                          work->picture.size, sodium_base64_VARIANT_ORIGINAL);
    Json *root = new_object(a), *message = put_object(put_array(root, "messages"), NULL),
         *content = put_array(message, "content");
    Json *picture = put_object(content, NULL), *question = put_object(content, NULL);
    put_text(message, "role", "user");
    put_text(picture, "type", "image_url");
    put_text(put_object(picture, "image_url"), "url", format(a, "data:image/png;base64,%s", encoded));
    put_text(question, "type", "text");
    put_text(question, "text", "Question @SAMPLE@: describe this picture in detail.");
    put_greedy(root);
    put_number(root, "max_tokens", work->tokens);
    put_bool(root, "cache_prompt", false);
    return root;
}

static void add_request(Arena *a, Pairs *files, const char *name, const Json *request) {
    PUSH(a, *files, (Pair){format(a, "%s.json", name), json_print(a, request)});
}

// Adds the request, and the same one for the probabilities of its first tokens.
static void add_with_odds(Arena *a, Pairs *files, const char *name, Json *request) {
    enum { LIKELIEST = 5 };
    add_request(a, files, name, request);
    if (member(request, "n_predict")) {
        put_text(request, "n_predict", "@TOKENS@");
        put_number(request, "n_probs", LIKELIEST);
        put_strings(request, "response_fields", STRINGS("content", "completion_probabilities"));
    } else {
        Json *options = member(request, "options");
        put_text(options ? options : request, options ? "num_predict" : "max_tokens", "@TOKENS@");
        put_bool(request, "logprobs", true);
        put_number(request, "top_logprobs", LIKELIEST);
    }
    add_request(a, files, format(a, "%s-odds", name), request);
}

Pairs server_requests(Arena *a, const ServerWork *work) {
    Pairs files = {0};
    add_request(a, &files, "warm", completion(a, work, "Warm", 2, listing));
    add_request(a, &files, "first", completion(a, work, "A@SAMPLE@", 1, listing));
    add_with_odds(a, &files, "single", completion(a, work, "B@SAMPLE@", work->tokens, listing));
    for (int n = 1; n <= REQUESTS_AT_ONCE; n++) {
        // Requests that race can differ in their last bits. In a count, that hardly changes a token.
        const char *counting = format(a, "Count on to 9999: %d01, %d02, %d03,", n, n, n);
        add_with_odds(a, &files, format(a, "together%d", n),
                      completion(a, work, format(a, "%c@SAMPLE@", 'B' + n), work->tokens, counting));
    }
    if (work->picture.size)
        add_with_odds(a, &files, "picture", about_picture(a, work));
    if (work->is_ollama) {
        // Ollama takes a file by its hash, and does not check it. server.sh gives the model this one.
        PUSH(a, files,
             (Pair){
                 "create.json",
                 format(a,
                        "{\"model\": \"m\", \"files\": {\"m.gguf\": \"sha256:%064d\"}, \"stream\": false}\n",
                        1)});
        // A request with no prompt makes Ollama load the model.
        PUSH(a, files, (Pair){"load.json", "{\"model\": \"m\"}\n"});
    }
    return files;
}
