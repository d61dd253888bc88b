#include "engines/llama/io/plan.h"

#include "base/json_write.h"
#include "engines/llama/bench.h"
#include "engines/llama/io/warm_up.h"
#include "plan/workloads.h"
#include "prepare/copies.h"
#include "prepare/engine_io.h"
#include "prepare/input.h"

// The default build is the newest release in the lock. Unlike b10167, it should also start on a macOS older
// than 26.
static const char *const usual_build = "b10359";

bool llama_model_plan(Setup *setup, const char *name, const char *engine, const char *model, Json **document,
                      Error *err) {
    *document = input_new_plan(setup->arena, name, engine);
    put_text(*document, "model", model);
    put_lean_samples(*document);
    put_text(*document, "build", usual_build);
    if (!setup->overrides.rehearsal) {
        put_number(*document, "context", USUAL_CONTEXT);
        put_bool(*document, "context_may_shrink", true);
    }
    return workloads_put(setup->arena, *document, "pp512,tg128", err);
}

static const char *name_for_input(Arena *a, const Request *request, const char *what, Strings words) {
    (void)request;
    (void)words;
    return what ? input_stem(a, what) : NULL;
}

static bool make_plan(Setup *setup, const char *what, Strings words, Error *err) {
    (void)words;
    const char *model;
    Json *document;
    if (!input_find_model(setup, what, &model, err))
        return false;
    if (!model)
        return input_load_plan(setup, what, err);
    if (!llama_model_plan(setup, model, engine_llama.name, model, &document, err))
        return false;
    put_number(document, "max_threads", 8);
    put_number(put_object(document, "flags"), "-ngl", -1);
    return plan_amend(setup->arena, setup->plan, document, model, err);
}

static bool finish_plan(Setup *setup, Strings words, Error *err) {
    if (setup->request->image)
        return FAIL(err, STATUS_INPUT, "--image is for a server; add --serve llama-server");
    Json *document = json_copy(setup->arena, setup->plan->source);
    EACH (word, words)
        add_to_list(document, "arguments", *word);
    return !words.count || plan_amend(setup->arena, setup->plan, document, "after --", err);
}

const EngineIo llama_io = {.name_for_input = name_for_input,
                           .make_plan = make_plan,
                           .finish_plan = finish_plan,
                           .warm_up = llama_warm_up};
