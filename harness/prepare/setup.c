#include "prepare/setup.h"

#include "engine/engine.h"
#include "store/release.h"

bool request_lacks_host(const Request *request) {
    return equal(request->guest, "local") && !request->host;
}

bool setup_pin_release(Setup *setup, Error *err) {
    Arena *a = setup->arena;
    Plan *plan = setup->plan;
    const BuildPin *known;
    BuildPin pin;
    if (!setup->request->overrides.build || !plan->build ||
        lock_build(a, &setup->lock, plan->build, &known, err))
        return true;
    if (!release_pin(a, plan->build, plan->rehearsal && !setup->request->guest, &pin, err))
        return false;
    if (!lock_build(a, &setup->lock, pin.name, &known, err))
        PUSH(a, setup->lock.builds, pin);
    return plan_override(a, plan, &(Overrides){.build = pin.name}, err);
}

bool setup_override(Setup *setup, Error *err) {
    const Request *request = setup->request;
    Overrides overrides = request->overrides;
    overrides.without_host = request_lacks_host(request);
    // --build is for those of several plans that run llama.cpp.
    bool runs_llama = engine_of(setup->plan)->build_spec(setup->plan).kind == BUILD_LLAMA_CPP;
    overrides.build = runs_llama ? overrides.build : NULL;
    if (!plan_override(setup->arena, setup->plan, &overrides, err))
        return false;
    if (request->model && !setup->plan->model)
        return FAIL(err, STATUS_INPUT, "the plan has no \"model\" for --model to stand for");
    return !runs_llama || setup_pin_release(setup, err);
}

const char *model_given(const Setup *setup, const char *what) {
    return or_else(equal(what, "model") ? setup->request->model : NULL, pair_value(setup->given, what));
}
