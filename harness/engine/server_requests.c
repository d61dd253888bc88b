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

static void put_greedy(Json *object) {
    put_number(object, "temperature", 0);
    put_number(object, "seed", 1);
}

static const char *completion(Arena *a, const ServerWork *work, const char *label, int tokens,
                              const char *ending) {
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
    return json_print(a, root);
}

static const char *about_picture(Arena *a, const ServerWork *work) {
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
    return json_print(a, root);
}

Pairs server_requests(Arena *a, const ServerWork *work) {
    Pairs files = {0};
    PUSH(a, files, (Pair){"warm.json", completion(a, work, "Warm", 2, listing)});
    PUSH(a, files, (Pair){"first.json", completion(a, work, "A@SAMPLE@", 1, listing)});
    PUSH(a, files, (Pair){"single.json", completion(a, work, "B@SAMPLE@", work->tokens, listing)});
    for (int n = 1; n <= REQUESTS_AT_ONCE; n++) {
        // Requests that race can differ in their last bits. In a count, that hardly changes a token.
        const char *counting = format(a, "Count on to 9999: %d01, %d02, %d03,", n, n, n);
        PUSH(a, files,
             (Pair){format(a, "together%d.json", n),
                    completion(a, work, format(a, "%c@SAMPLE@", 'B' + n), work->tokens, counting)});
    }
    if (work->picture.size)
        PUSH(a, files, (Pair){"picture.json", about_picture(a, work)});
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
