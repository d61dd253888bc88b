#include "engines/server/io/pulled.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/shell.h"
#include "engines/server/io/ollama_create.h"
#include "prepare/copies.h"

static bool check_layer(const Setup *setup, const char *name, Pairs layers, const Pair *layer, bool is_ollama,
                        Error *err) {
    const char *hash, *weights = shell_quoted(setup->arena, pair_value(layers, "model"));
    if (!cache_hash(setup->arena, setup->cache, layer->value, &hash, err))
        return false;
    if (!ends_with(layer->value, hash))
        return FAIL(err, STATUS_SYSTEM,
                    "%s does not have the hash in its name. Remove ollama:%s, and pull it again",
                    layer->value, name);
    if (!among(layer->key, "model " OLLAMA_LAYERS) || pair_value(layers, layer->key) != layer->value)
        return FAIL(err, STATUS_INPUT,
                    "ollama:%s has a %s layer that metalproof can't hand on to a server. To measure its "
                    "weights alone, name their file: %s",
                    name, layer->key, weights);
    return is_ollama || among(layer->key, "model adapter projector") ||
           FAIL(err, STATUS_INPUT,
                "ollama:%s has a %s layer, which llama-server can't use. Leave out --serve. Or to measure "
                "its weights alone, name their file: %s",
                name, layer->key, weights);
}

// If the model's parameters set num_ctx, that replaces the plan's default context.
static void take_context(Arena *a, const char *parameters, Json *document) {
    const char *text = read_text_or(a, parameters, MIB, "");
    double context = member_number(json_next(a, &text), "num_ctx");
    if (member(document, "context") && context >= (double)LEAST_CONTEXT && context <= (double)MAX_CONTEXT)
        put_number(document, "context", (int)context);
}

bool pulled_put_layers(Setup *setup, const char *name, Pairs layers, const char *server, Json *document,
                       Error *err) {
    Arena *a = setup->arena;
    bool is_ollama = equal(server, "ollama");
    Json *arguments = put_array(document, "arguments");
    put_text(document, "served_name", name);
    EACH (layer, layers) {
        if (!check_layer(setup, name, layers, layer, is_ollama, err))
            return false;
        if (equal(layer->key, "model"))
            continue;
        if (!copy_as_plans_file(setup, layer->key, layer->value, document, err))
            return false;
        if (equal(layer->key, "params"))
            take_context(a, layer->value, document);
        if (!is_ollama) {
            put_text(arguments, NULL, equal(layer->key, "adapter") ? "--lora" : "--mmproj");
            put_text(arguments, NULL, format(a, "{%s}", layer->key));
        }
    }
    return true;
}
