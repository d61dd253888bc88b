#include "engines/server/io/plan.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/shell.h"
#include "engines/llama/bench.h"
#include "engines/llama/flags.h"
#include "engines/llama/io/plan.h"
#include "engines/server/arguments.h"
#include "engines/server/io/pulled.h"
#include "engines/server/served.h"
#include "prepare/copies.h"
#include "prepare/input.h"
#include "store/ollama.h"

#include <string.h>

// Returns the name of the server that the user asked for, or NULL if there is none.
static const char *server_for(const Request *request, const char *what) {
    return or_else(request->serve, starts_with(what, "ollama:") ? "ollama" : NULL);
}

static const char *name_for_model(Arena *a, const char *model, const char *server) {
    return format(a, "%.*s-%s", LONGEST_SERVED_NAME, model, server);
}

// Converts the setup's llama-bench plan into a plan for `server`.
static bool make_plan_for_server(Setup *setup, const char *server, Error *err) {
    Arena *a = setup->arena;
    Plan *plan = setup->plan;
    if (equal(plan->runner, server))
        return true;
    if (plan->engine != &engine_llama)
        return FAIL(err, STATUS_INPUT,
                    "--serve takes a GGUF model or a llama-bench plan, and %s is a plan for %s", plan->name,
                    plan->runner);
    Json *document = server_plan_from(a, plan, server, setup->request->overrides.arms);
    put_text(document, "name", name_for_model(a, plan->model, server));
    return plan_amend(a, plan, document, "as a server's plan", err);
}

// Whether the file is in an image format that every llama-server reads. An iPhone's HEIC is not, nor is WebP.
static bool is_picture(const char *path) {
    Strings magics = STRINGS("\x89PNG", "\xFF\xD8\xFF", "GIF8", "BM");
    EACH (magic, magics)
        if (file_starts_with(path, *magic))
            return true;
    return false;
}

// Adds the words to the document's "arguments". The server does not start in the user's folder, so each file
// or folder that the words name is pinned, even inside a list such as A.gguf:0.5,B.gguf:1.
static bool put_arguments(Setup *setup, Strings words, Json *document, Error *err) {
    Arena *a = setup->arena;
    EACH (word, words) {
        // An API key is moved to LLAMA_API_KEY, which the server also reads, so that no process list shows
        // it.
        if (equal(*word, "--api-key") && word < &LAST(words)) {
            const char *earlier = member_text(member(document, "env"), "LLAMA_API_KEY");
            word++;
            put_text(object_at(document, "env"), "LLAMA_API_KEY",
                     earlier ? format(a, "%s,%s", earlier, *word) : *word);
            continue;
        }
        unsigned traits = server_value_traits(a, words, (size_t)(word - words.at));
        if (traits & WRITES_FOLDER && **word != '/')
            return FAIL(
                err, STATUS_INPUT,
                "the server starts in an empty folder, so give %s an absolute path that each machine has",
                word[-1]);
        Buffer rewritten = {.arena = a};
        for (const char *at = *word; *at;) {
            const char *part = path_exists(at) ? at : copy_n(a, at, strcspn(at, ",:="));
            const char *key = format(a, "argument%d", cJSON_GetArraySize(object_at(document, "files")) + 1);
            // A number is never taken for a file, even if a typo such as 2>1 has left a file of that name.
            bool is_input =
                !(traits & NAMES_NO_FILE) && ((is_file(part) && part[strspn(part, "0123456789")]) ||
                                              ends_with(part, ".gguf") || traits & READS_FOLDER);
            if (is_input && !copy_as_plans_file(setup, key, part, document, err))
                return false;
            at += strlen(part);
            buffer_addf(&rewritten, is_input ? "{%s}%.1s" : "%s%.1s", is_input ? key : part, at);
            at += *at != '\0';
        }
        add_to_list(document, "arguments", buffer_text(&rewritten));
    }
    return true;
}

static bool add_server_arguments(Setup *setup, Strings words, Error *err) {
    const char *image = setup->request->image;
    if (!words.count && !image)
        return true;
    if (image && path_exists(image) && !is_picture(image))
        return FAIL(err, STATUS_INPUT,
                    "%s is not a picture that llama-server reads. Give --image a PNG, JPEG, GIF or BMP file. "
                    "To convert a picture on a Mac: sips -s format png %s --out picture.png",
                    image, shell_quoted(setup->arena, image));
    // Flags are refused before any file is pinned, since a refused flag may name a file.
    const char *refusal = server_flags_refusal(setup->arena, server_flags(setup->arena, words));
    if (refusal)
        return FAIL(err, STATUS_INPUT, "%s", refusal);
    Json *document = json_copy(setup->arena, setup->plan->source);
    return put_arguments(setup, words, document, err) &&
           (!image || copy_as_plans_file(setup, "image", image, document, err)) &&
           plan_amend(setup->arena, setup->plan, document, "with these arguments", err);
}

const char *server_name_for_input(Arena *a, const Request *request, const char *what, Strings words) {
    (void)words;
    const char *server = what ? server_for(request, what) : NULL;
    return server ? name_for_model(a, input_stem(a, or_else(text_after(what, "ollama:"), what)), server)
                  : NULL;
}

bool server_make_plan(Setup *setup, const char *what, Strings words, Error *err) {
    (void)words;
    Arena *a = setup->arena;
    const char *server = server_for(setup->request, what), *model;
    const char *pulled =
        starts_with(what, "ollama:") && !setup->request->recalled ? text_after(what, ":") : NULL;
    Pairs layers = {0};
    if (pulled ? !ollama_find_model(a, pulled, &layers, err) ||
                     !input_pin_model(setup, pair_value(layers, "model"), pulled, &model, err)
               : !input_find_model(setup, what, &model, err))
        return false;
    if (!model)
        return input_load_plan(setup, what, err) && make_plan_for_server(setup, server, err);

    Json *document;
    if (!llama_model_plan(setup, name_for_model(a, model, server), engine_server.name, model, &document, err))
        return false;
    if (equal(server, "ollama"))
        cJSON_DeleteItemFromObjectCaseSensitive(document, "build");
    put_text(document, "server", server);
    put_bool(document, "stock_may_fail", true);
    return (!pulled || pulled_put_layers(setup, pulled, layers, server, document, err)) &&
           plan_amend(a, setup->plan, document, model, err);
}

static bool check_model_is_whole(const Setup *setup, Error *err) {
    const ModelPin *pin;
    Error later; // ignored, since the preflight reports a model that the lock lacks
    if (!is_served_by_ollama(setup->plan) ||
        !lock_model(setup->arena, &setup->lock, setup->plan->model, &pin, &later))
        return true;
    return pin->files.count == 1 || FAIL(err, STATUS_INPUT,
                                         "%s can't load a split model, and \"%s\" has %zu parts. Join them "
                                         "with `llama-gguf-split --merge`, or use --serve llama-server",
                                         setup->plan->runner, pin->name, pin->files.count);
}

bool server_finish_plan(Setup *setup, Strings words, Error *err) {
    return check_model_is_whole(setup, err) && add_server_arguments(setup, words, err);
}
