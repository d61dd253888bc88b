#include "prepare/subject.h"

#include "base/json_write.h"
#include "engine/engine.h"
#include "judge/identity.h"
#include "plan/workloads.h"
#include "store/gguf.h"
#include "store/hub.h"
#include "store/models.h"

#include <string.h>
#include <unistd.h>

// The newest release in the lock, which also starts on a macOS before 26.
static const char *const usual_build = "b10359";

bool names_a_plan(Arena *a, const char *word) {
    const char *text = is_file(word) ? read_text_or(a, word, MIB, "") : "";
    return among(word, BUILTIN_PLANS) || text[strspn(text, " \t\n")] == '{';
}

const char *subject_name(Arena *a, const char *path) {
    const char *name = slug(a, without_suffix(a, base_name(path), ".gguf"));
    return is_plain_name(format(a, "%.36s", name)) ? format(a, "%.36s", name) : "unnamed";
}

static void add_pin(Setup *setup, const ModelPin *pin) {
    if (!setup->own_pins)
        setup->own_pins = new_object(setup->arena);
    lock_put_model(put_object(object_at(setup->own_pins, "models"), pin->name), pin);
    PUSH(setup->arena, setup->lock.models, *pin);
}

// A name belongs to a hash, so another file that is called the same gets a name of its own.
static const char *pin_as_new(Setup *setup, ModelPin *pin) {
    Arena *a = setup->arena;
    const char *digest = model_digest(a, pin);
    const ModelPin *known;
    Error absent;
    pin->name = subject_name(a, pin->files.at[0].name);
    if (borrowed_model_name(a, &(Plan){.name = pin->name, .title = pin->name}, digest, NULL))
        pin->name = format(a, "own-%s", pin->name);
    if (lock_model(a, &setup->lock, pin->name, &known, &absent))
        pin->name = format(a, "%s-%.6s", pin->name, digest);
    add_pin(setup, pin);
    return pin->name;
}

static bool pin_file(Setup *setup, const char *what, const char *path, const char **name, Error *err) {
    ModelPin pin = {0};
    if (!model_pin(setup->arena, setup->cache, path, &pin, err))
        return false;
    set_pair(setup->arena, &setup->given, what, absolute(setup->arena, path));
    *name = pin_as_new(setup, &pin);
    return true;
}

static Json *new_plan(Arena *a, const char *name, const char *engine) {
    Json *document = new_object(a);
    put_text(document, "name", name);
    put_text(document, "engine", engine);
    put_text(put_object(document, "shim"), "profile", "native");
    return document;
}

static bool plan_for_model(Setup *setup, const char *model, Error *err) {
    Arena *a = setup->arena;
    const char *server = setup->request->serve;
    Json *document =
        new_plan(a, server ? format(a, "%.35s-%s", model, server) : model, server ? "server" : "llama-bench");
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
    if (!workloads_put(a, document, "pp512,tg128", err))
        return false;
    return plan_amend(a, setup->plan, document, model, err);
}

// `models pin` writes models.lock in the working folder, so a name that is nowhere else is looked for there.
static bool find_pinned(Setup *setup, const char *name, const ModelPin **pin) {
    Lock here;
    Error absent;
    if (lock_model(setup->arena, &setup->lock, name, pin, &absent))
        return true;
    if (!lock_load(setup->arena, "models.lock", &here, &absent))
        return false;
    if (!lock_model(setup->arena, &here, name, pin, &absent))
        return false;
    add_pin(setup, *pin);
    return true;
}

// *model stays NULL if `what` is no model.
static bool find_model(Setup *setup, const char *what, const char **model, Error *err) {
    if (among(what, BUILTIN_PLANS))
        return true;
    if (starts_with(what, "hf:")) {
        ModelPin pin = {0};
        if (!hub_pin(setup->arena, setup->cache, after(what, "hf:"), &pin, err))
            return false;
        *model = pin_as_new(setup, &pin);
        return true;
    }
    if (is_gguf(what))
        return pin_file(setup, "model", what, model, err);
    // To a nightly, a model that has gone is a fault of the set-up, and someone must be told.
    if (ends_with(what, ".gguf") && !is_file(what))
        return FAIL(err, setup->request->history ? STATUS_SYSTEM : STATUS_INPUT,
                    "there is no file %s; check the path", what);
    if (ends_with(what, ".gguf") || ends_with(what, ".safetensors"))
        return FAIL(err, STATUS_INPUT,
                    "%s is no GGUF file: it does not start with \"GGUF\". Download it again, or convert it",
                    what);
    const ModelPin *pin;
    if (is_file(what) || !find_pinned(setup, what, &pin))
        return true;
    *model = pin->name;
    return !pin->folder ||
           FAIL(err, STATUS_INPUT, "the model \"%s\" is a folder, and needs a plan; see docs/plans.md", what);
}

bool subject_load(Setup *setup, const char *what, Error *err) {
    const char *model = NULL;
    if (!lock_load(setup->arena, setup->request->lock, &setup->lock, err))
        return false;
    if (!find_model(setup, what, &model, err))
        return false;
    if (!model && !plan_load(setup->arena, what, setup->plan, err))
        return false;
    if (!model && setup->request->serve) {
        if (!equal(setup->plan->engine, engine_llama_bench.name))
            return FAIL(err, STATUS_INPUT, "--serve takes a GGUF model, and the plan %s has none", what);
        model = setup->plan->model;
    }
    if (model && !plan_for_model(setup, model, err))
        return false;
    return setup_override(setup, err);
}

// The command runs in an empty folder, and perhaps on another machine. So each argument that names a
// file here is pinned, and goes wherever the command does.
static bool put_command(Setup *setup, Json *document, Strings command, Error *err) {
    Arena *a = setup->arena;
    if (contains(command.at[0], "/") && is_file(command.at[0]) && access(command.at[0], X_OK) != 0)
        return FAIL(err, STATUS_INPUT, "%s is not executable; run: chmod +x %s", command.at[0],
                    shell_quoted(a, command.at[0]));
    Json *words = put_array(document, "command"), *files = put_object(document, "files");
    put_text(words, NULL,
             contains(command.at[0], "/") && is_file(command.at[0]) ? absolute(a, command.at[0])
                                                                    : command.at[0]);
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.at[i], *key = format(a, "argument%zu", i), *name;
        if (!is_file(word)) {
            put_text(words, NULL, word);
            continue;
        }
        if (!pin_file(setup, key, word, &name, err))
            return false;
        put_text(files, key, name);
        put_text(words, NULL, format(a, "{%s}", key));
    }
    return true;
}

bool subject_load_command(Setup *setup, Strings command, Error *err) {
    Arena *a = setup->arena;
    if (setup->request->serve || setup->request->overrides.workloads || setup->request->overrides.build)
        return FAIL(err, STATUS_INPUT,
                    "--serve, --workloads and --build are for models; leave them out for a command");
    if (!lock_load(a, setup->request->lock, &setup->lock, err))
        return false;
    Json *document = new_plan(a, format(a, "command-%s", subject_name(a, command.at[0])), "command");
    if (!put_command(setup, document, command, err))
        return false;
    Strings switches = STRINGS("verbatim", "inject_children", "compare_output", "stock_may_fail");
    EACH (key, switches)
        put_bool(document, *key, true);
    Json *figure = put_object(put_array(document, "figures"), NULL);
    put_text(figure, "name", "time");
    put_text(figure, "unit", "s");
    put_text(figure, "better", "lower");
    put_text(figure, "from", "wall");
    if (!plan_amend(a, setup->plan, document, "the command", err))
        return false;
    return setup_override(setup, err);
}
