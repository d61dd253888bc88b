#include "prepare/input.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "engine/engine.h"
#include "prepare/engine_io.h"
#include "store/gguf.h"
#include "store/hub.h"
#include "store/models.h"

#include <string.h>
#include <unistd.h>

bool input_pin_model(Setup *setup, const char *path, const char *label, const char **name, Error *err) {
    ModelPin pin = {0};
    if (!gguf_check_generates(setup->arena, path, err) ||
        !model_pin(setup->arena, setup->cache, path, &pin, err))
        return false;
    set_pair(setup->arena, &setup->given, "model", absolute(setup->arena, path));
    *name = setup_add_new_pin(setup, &pin, label, true);
    return true;
}

Json *input_new_plan(Arena *a, const char *name, const char *engine) {
    Json *document = new_object(a);
    put_text(document, "name", name);
    put_text(document, "engine", engine);
    put_text(put_object(document, "shim"), "profile", "native");
    return document;
}

bool input_find_model(Setup *setup, const char *what, const char **model, Error *err) {
    *model = NULL;
    if (among(what, BUILTIN_PLANS) || setup->request->recalled)
        return true;
    if (starts_with(what, "hf:")) {
        ModelPin pin = {0};
        if (!hub_pin(setup->arena, setup->cache, text_after(what, "hf:"), &pin, err))
            return false;
        *model = setup_add_new_pin(setup, &pin, pin.files.at[0].name, true);
        return true;
    }
    if (is_gguf(what))
        return input_pin_model(setup, what, what, model, err);
    if (ends_with(what, ".gguf") && !is_file(what))
        return FAIL(err, STATUS_INPUT, "there is no file %s; check the path", what);
    if (ends_with(what, ".gguf") || ends_with(what, ".safetensors"))
        return FAIL(
            err, STATUS_INPUT,
            "%s is not a GGUF file: it does not start with \"GGUF\". Download it again, or convert it", what);
    const ModelPin *pin = NULL;
    if (!is_file(what) && lock_has_model(&setup->lock, what) &&
        !lock_model(setup->arena, &setup->lock, what, &pin, err))
        return false;
    if (!pin && is_folder(what) && ends_with(what, ".partial"))
        return FAIL(err, STATUS_INPUT, "this run is unfinished; go on with: metalproof run --resume %s",
                    shell_quoted(setup->arena, what));
    if (pin ? pin->folder : is_folder(what))
        return FAIL(err, STATUS_INPUT,
                    "%s is a folder, but not a sealed bundle. A model that is a folder needs a plan; see "
                    "docs/reference.md",
                    what);
    *model = pin ? pin->name : NULL;
    return true;
}

bool input_load_plan(Setup *setup, const char *what, Error *err) {
    return setup->request->recalled ? setup_recall(setup, err)
                                    : plan_load(setup->arena, what, setup->plan, err);
}

const char *input_stem(Arena *a, const char *what) {
    const char *file = starts_with(what, "hf:") ? copy_n(a, what, strcspn(what, "@")) : what;
    return name_for_file(a, without_suffix(a, file, ".json"));
}

bool input_refuse_words(const Setup *setup, Strings words, Error *err) {
    return (!words.count && !setup->request->image) ||
           FAIL(err, STATUS_INPUT, "the plan %s takes no --image and no arguments after --; leave them out",
                setup->plan->name);
}

// Chooses the last engine in the table that accepts the input. So the first engine gets only what no other
// accepts.
static const EngineIo *maker_for(Arena *a, const Request *request, const char *what, Strings words) {
    const EngineIo *maker = NULL;
    for (const Engine *const *engine = engines; *engine; engine++) {
        const EngineIo *io = io_of(*engine);
        maker = io->name_for_input && io->name_for_input(a, request, what, words) ? io : maker;
    }
    return maker;
}

const char *input_likely_name(Arena *a, const Request *request, const char *what, Strings words) {
    const EngineIo *maker = maker_for(a, request, what, words);
    return maker ? maker->name_for_input(a, request, what, words) : "unnamed";
}

bool input_load(Setup *setup, const char *what, Strings words, Error *err) {
    Arena *a = setup->arena;
    const EngineIo *maker = maker_for(a, setup->request, what, words);
    if (!maker)
        return FAIL(err, STATUS_INPUT, "this build of metalproof can't run that; name a plan or a model");
    setup->overrides = setup->request->overrides;
    if (!lock_load(a, setup->request->lock, &setup->lock, err) ||
        !maker->make_plan(setup, what, words, err) || !setup_override(setup, err))
        return false;
    const Engine *engine = setup->plan->engine;
    Strings rest = what ? words : (Strings){0};
    if (io_of(engine)->finish_plan ? !io_of(engine)->finish_plan(setup, rest, err)
                                   : !input_refuse_words(setup, rest, err))
        return false;
    const char *refusal = engine->refusal ? engine->refusal(a, setup->plan) : NULL;
    return !refusal || FAIL(err, STATUS_INPUT, "%s", refusal);
}
