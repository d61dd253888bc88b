#include "prepare/setup.h"

bool request_lacks_host(const Request *request) {
    return equal(request->guest, "local") && !request->host;
}

bool setup_load(Setup *setup, const char *name, Error *err) {
    const Request *request = setup->request;
    Overrides overrides = request->overrides;
    overrides.without_host = request_lacks_host(request);
    if (!plan_load(setup->arena, name, setup->plan, err))
        return false;
    if (!plan_override(setup->arena, setup->plan, &overrides, err))
        return false;
    if (request->model && !setup->plan->model)
        return FAIL(err, STATUS_INPUT, "the plan has no \"model\" for --model to stand for");
    return lock_load(setup->arena, request->lock, &setup->lock, err);
}

const char *model_given(const Setup *setup, const char *what) {
    return equal(what, "model") ? setup->request->model : NULL;
}
