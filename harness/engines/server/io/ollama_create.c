// Ollama refers to a large file by its hash, but does not verify that hash. So server.sh uses serial numbers
// as the hashes: first the weights, then any adapter, then any projector.
#include "engines/server/io/ollama_create.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/json_write.h"

static bool put_layer(Arena *a, const Pair *layer, Json *request, Error *err) {
    const char *text;
    JsonReader r;
    if (!read_text(a, layer->value, 16 * MIB, &text, err))
        return false;
    if (among(layer->key, "template system")) {
        put_text(request, layer->key, text);
        return true;
    }
    if (equal(layer->key, "messages")) {
        const Json *messages = json_next(a, &text);
        put_copy(request, layer->key, messages);
        return cJSON_IsArray(messages) ||
               FAIL(err, STATUS_INPUT, "%s is not a list of messages; create the model again", layer->value);
    }
    if (!json_open(&r, a, layer->value, text, err))
        return false;
    if (equal(layer->key, "config")) {
        // A newer model has no template, and instead names a renderer and a parser that are built into
        // Ollama.
        put_text(request, "renderer", member_text(r.root, "renderer"));
        put_text(request, "parser", member_text(r.root, "parser"));
    } else {
        put_copy(request, "parameters", r.root);
    }
    return true;
}

bool ollama_put_creation(Arena *a, const char *name, Pairs pinned, Pairs here, Json *request, Error *err) {
    int number = 1;
    put_text(request, "model", name);
    put_bool(request, "stream", false);
    put_text(put_object(request, "files"), "model.gguf", format(a, "sha256:%064d", number));
    if (pair_value(pinned, "adapter"))
        put_text(put_object(request, "adapters"), "adapter.gguf", format(a, "sha256:%064d", ++number));
    if (pair_value(pinned, "projector"))
        put_text(member(request, "files"), "projector.gguf", format(a, "sha256:%064d", ++number));
    EACH (layer, here)
        if (among(layer->key, "template system params messages config") && !put_layer(a, layer, request, err))
            return false;
    Json *parameters = object_at(request, "parameters");
    // take_context in pulled.c has already copied the model's own context into the plan.
    cJSON_DeleteItemFromObjectCaseSensitive(parameters, "num_ctx");
    // Without num_batch, Ollama chooses a batch size from each machine's free memory, so the arms could
    // differ.
    if (!member(parameters, "num_batch"))
        put_number(parameters, "num_batch", 512);
    return true;
}
