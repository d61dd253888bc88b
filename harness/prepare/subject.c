#include "prepare/subject.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "engine/engine.h"
#include "engine/served.h"
#include "engine/server_arguments.h"
#include "plan/workloads.h"
#include "prepare/arguments.h"
#include "prepare/copies.h"
#include "prepare/input.h"
#include "prepare/pulled.h"
#include "store/gguf.h"
#include "store/hub.h"
#include "store/models.h"
#include "store/ollama.h"

#include <string.h>
#include <unistd.h>

// The newest release in the lock, which also starts on a macOS before 26.
static const char *const usual_build = "b10359";

// The pin is named after `label`.
static bool pin_model_file(Setup *setup, const char *path, const char *label, const char **name, Error *err) {
    ModelPin pin = {0};
    if (!gguf_check_generates(setup->arena, path, err) ||
        !model_pin(setup->arena, setup->cache, path, &pin, err))
        return false;
    set_pair(setup->arena, &setup->given, "model", absolute(setup->arena, path));
    *name = setup_add_new_pin(setup, &pin, label);
    return true;
}

// NULL for llama-bench.
static const char *server_for(const Request *request, const char *what) {
    return or_else(request->serve, starts_with(what, "ollama:") ? "ollama" : NULL);
}

static Json *new_plan(Arena *a, const char *name, const char *engine) {
    Json *document = new_object(a);
    put_text(document, "name", name);
    put_text(document, "engine", engine);
    put_text(put_object(document, "shim"), "profile", "native");
    return document;
}

static const char *name_for_model(Arena *a, const char *model, const char *server) {
    return server ? format(a, "%.*s-%s", LONGEST_SERVED_NAME, model, server) : model;
}

static const char *name_for_command(Arena *a, Strings command) {
    EACH (word, command)
        if (!is_assignment(*word))
            return format(a, "command-%s",
                          name_for_file(a, is_file(*word) ? *word : copy_n(a, *word, strcspn(*word, " "))));
    return "command";
}

const char *subject_likely_name(Arena *a, const Request *request, const char *what, Strings command) {
    if (!what)
        return name_for_command(a, command);
    const char *file = starts_with(what, "hf:") ? copy_n(a, what, strcspn(what, "@"))
                                                : or_else(text_after(what, "ollama:"), what);
    return name_for_model(a, name_for_file(a, without_suffix(a, file, ".json")), server_for(request, what));
}

// `layers` are those of a model that Ollama has pulled.
static bool plan_for_model(Setup *setup, const char *what, const char *model, Pairs layers, Error *err) {
    Arena *a = setup->arena;
    const char *server = server_for(setup->request, what);
    Json *document = new_plan(a, name_for_model(a, model, server), server ? "server" : "llama-bench");
    put_text(document, "model", model);
    put_lean_samples(document);
    if (!equal(server, "ollama"))
        put_text(document, "build", usual_build);
    if (server) {
        put_text(document, "server", server);
        put_bool(document, "stock_may_fail", true);
    } else {
        put_number(document, "max_threads", 8);
        put_number(put_object(document, "flags"), "-ngl", -1);
    }
    if (!setup->request->overrides.rehearsal) {
        put_number(document, "context", USUAL_CONTEXT);
        put_bool(document, "context_may_shrink", true);
    }
    if (!workloads_put(a, document, "pp512,tg128", err))
        return false;
    if (layers.count && !pulled_put_layers(setup, text_after(what, ":"), layers, server, document, err))
        return false;
    return plan_amend(a, setup->plan, document, model, err);
}

// *model stays NULL if `what` is no model.
static bool find_model(Setup *setup, const char *what, const char **model, Pairs *layers, Error *err) {
    if (among(what, BUILTIN_PLANS))
        return true;
    if (starts_with(what, "hf:")) {
        ModelPin pin = {0};
        if (!hub_pin(setup->arena, setup->cache, text_after(what, "hf:"), &pin, err))
            return false;
        *model = setup_add_new_pin(setup, &pin, pin.files.at[0].name);
        return true;
    }
    if (starts_with(what, "ollama:"))
        return ollama_find_model(setup->arena, text_after(what, ":"), layers, err) &&
               pin_model_file(setup, pair_value(*layers, "model"), text_after(what, ":"), model, err);
    if (is_gguf(what))
        return pin_model_file(setup, what, what, model, err);
    if (ends_with(what, ".gguf") && !is_file(what))
        return FAIL(err, STATUS_INPUT, "there is no file %s; check the path", what);
    if (ends_with(what, ".gguf") || ends_with(what, ".safetensors"))
        return FAIL(err, STATUS_INPUT,
                    "%s is no GGUF file: it does not start with \"GGUF\". Download it again, or convert it",
                    what);
    const ModelPin *pin = NULL;
    if (!is_file(what) && lock_has_model(&setup->lock, what) &&
        !lock_model(setup->arena, &setup->lock, what, &pin, err))
        return false;
    if (!pin && is_folder(what) && ends_with(what, ".partial"))
        return FAIL(err, STATUS_INPUT, "this run is unfinished; go on with: metalproof run --resume %s",
                    shell_quoted(setup->arena, what));
    if (pin ? pin->folder : is_folder(what))
        return FAIL(err, STATUS_INPUT,
                    "%s is a folder, and no sealed bundle. A model that is a folder needs a plan; see "
                    "docs/reference.md",
                    what);
    *model = pin ? pin->name : NULL;
    return true;
}

// Makes the setup's llama-bench plan a plan for `server`.
static bool make_plan_for_server(Setup *setup, const char *server, Error *err) {
    Arena *a = setup->arena;
    Plan *plan = setup->plan;
    if (equal(plan->runner, server))
        return true;
    if (!equal(plan->engine, engine_llama_bench.name))
        return FAIL(err, STATUS_INPUT,
                    "--serve takes a GGUF model or a llama-bench plan, and %s is a plan for %s", plan->name,
                    plan->runner);
    Json *document = server_plan_from(a, plan, server);
    put_text(document, "name", name_for_model(a, plan->model, server));
    return plan_amend(a, plan, document, "as a server's plan", err);
}

// The formats that every llama-server reads. An iPhone's HEIC is not among them, nor is WebP.
static bool is_picture(const char *path) {
    Strings magics = STRINGS("\x89PNG", "\xFF\xD8\xFF", "GIF8", "BM");
    EACH (magic, magics)
        if (file_starts_with(path, *magic))
            return true;
    return false;
}

static bool add_server_arguments(Setup *setup, Strings words, Error *err) {
    const char *image = setup->request->image;
    if (!words.count && !image)
        return true;
    if (!engine_of(setup->plan)->has_gguf_model)
        return FAIL(err, STATUS_INPUT, "the plan %s takes no --image and no words after --; leave them out",
                    setup->plan->name);
    if (!engine_of(setup->plan)->serves)
        return FAIL(err, STATUS_INPUT,
                    "--image, and words after -- that follow a model, are for a server; add --serve "
                    "llama-server. For a command, leave out the model");
    if (image && path_exists(image) && !is_picture(image))
        return FAIL(err, STATUS_INPUT,
                    "%s is no picture that llama-server reads. Give --image a PNG, JPEG, GIF or BMP file. "
                    "To convert a picture on a Mac: sips -s format png %s --out picture.png",
                    image, shell_quoted(setup->arena, image));
    // Before the files are pinned, since a refused flag may name one.
    const char *refusal = server_flags_refusal(setup->arena, server_flags(setup->arena, words));
    if (refusal)
        return FAIL(err, STATUS_INPUT, "%s", refusal);
    Json *document = json_copy(setup->arena, setup->plan->source);
    return arguments_put_for_server(setup, words, document, err) &&
           (!image || copy_as_plans_file(setup, "image", image, document, err)) &&
           plan_amend(setup->arena, setup->plan, document, "with these arguments", err);
}

// What a command gets beside its words.
static bool add_world(Setup *setup, Error *err) {
    if (!engine_of(setup->plan)->folder_layout)
        return true;
    Json *document = json_copy(setup->arena, setup->plan->source);
    if (setup->request->real_home)
        put_bool(document, "real_home", true);
    return input_take(setup, document, err) &&
           plan_amend(setup->arena, setup->plan, document, "with its input", err);
}

bool subject_load(Setup *setup, const char *what, Strings words, Error *err) {
    const Request *request = setup->request;
    const char *model = NULL;
    Pairs layers = {0};
    if (!lock_load(setup->arena, request->lock, &setup->lock, err))
        return false;
    if (request->recalled ? !setup_recall(setup, err) : !find_model(setup, what, &model, &layers, err))
        return false;
    if (model && !plan_for_model(setup, what, model, layers, err))
        return false;
    if (!model && !request->recalled && !plan_load(setup->arena, what, setup->plan, err))
        return false;
    if (request->serve && !make_plan_for_server(setup, request->serve, err))
        return false;
    if (!setup_override(setup, err) || !add_server_arguments(setup, words, err) || !add_world(setup, err))
        return false;
    const Engine *engine = engine_of(setup->plan);
    if (request->overrides.context && engine->has_gguf_model && served_own_context(setup->arena, setup->plan))
        return FAIL(
            err, STATUS_INPUT,
            "the server's own arguments or variables set its context already. Leave out those, or --context");
    const char *refusal = engine->refusal ? engine->refusal(setup->arena, setup->plan) : NULL;
    return !refusal || FAIL(err, STATUS_INPUT, "%s", refusal);
}

// Takes the NAME=VALUE words from before the program, and refuses a command that no arm could start.
static bool split_command(Arena *a, Strings *command, Pairs *env, Error *err) {
    const char *first = command->at[0];
    for (; command->count && is_assignment(command->at[0]); command->at++, command->count--)
        set_assignment(a, env, command->at[0]);
    const char *program = command->count ? command->at[0] : first;
    if (strpbrk(program, " \t\n") && !is_file(program))
        return FAIL(
            err, STATUS_INPUT,
            "the command is one quoted string, and no shell will split it. Leave out the quotes; or for "
            "pipes and redirections, write: -- sh -c %s\nOn macOS use Homebrew's bash for that, since the "
            "system's shells drop the shim",
            shell_quoted(a, program));
    if (!command->count)
        return FAIL(err, STATUS_INPUT, "there are only NAME=VALUE words after --; add the program to run");
    if (contains(program, "/") && is_file(program) && access(program, X_OK) != 0)
        return FAIL(err, STATUS_INPUT, "%s is not executable; run: chmod +x %s", program,
                    shell_quoted(a, program));
    return true;
}

bool subject_load_command(Setup *setup, Strings command, Error *err) {
    Arena *a = setup->arena;
    if (setup->request->serve || setup->request->image || setup->request->overrides.workloads ||
        setup->request->overrides.build || setup->request->overrides.context)
        return FAIL(
            err, STATUS_INPUT,
            "--serve, --image, --context, --workloads and --build are for models. Name a model before --, or "
            "leave them out for a command");
    if (!lock_load(a, setup->request->lock, &setup->lock, err))
        return false;
    Pairs env = {0};
    if (!split_command(a, &command, &env, err))
        return false;
    const char *program = command.at[0];
    Json *document = new_plan(a, name_for_command(a, command), "command");
    put_text(put_array(document, "command"), NULL,
             contains(program, "/") && is_file(program) ? absolute(a, program) : program);
    EACH (assignment, setup->request->overrides.env)
        set_assignment(a, &env, *assignment);
    if (!arguments_put(setup, (Strings){.at = command.at + 1, .count = command.count - 1}, document, err))
        return false;
    if (!arguments_place_variables(setup, env, document, err))
        return false;
    Strings switches = STRINGS("verbatim", "inject_children", "compare_output", "stock_may_fail");
    EACH (key, switches)
        put_bool(document, *key, true);
    Json *figure = put_object(put_array(document, "figures"), NULL);
    put_text(figure, "name", "time");
    put_text(figure, "unit", "s");
    put_text(figure, "better", "lower");
    put_text(figure, "from", "wall");
    return plan_amend(a, setup->plan, document, "the command", err) && setup_override(setup, err) &&
           plan_override(a, setup->plan, &(Overrides){.env = assignments(a, env)}, err) &&
           add_world(setup, err);
}
