// What the user asked of a run. Strings are borrowed, and NULL or zero when not given.
#pragma once

#include "base/json.h"
#include "plan/plan.h"

typedef struct {
    const char *plan;
    const char *guest, *host;
    const char *model, *llama, *guest_llama, *python, *guest_python, *shim;
    const char *ssh_config, *lock;
    const char *out, *history, *junit, *summary;
    Overrides overrides;
    int keep;
    bool strict, rehash;
} Request;

// So that the request means the same from another folder, on another day.
void request_make_absolute(Arena *a, Request *request);
// The options that say it again, without the plan.
Strings request_words(Arena *a, const Request *request);
void request_put(Json *object, const Request *request);
// The overrides are not kept: they are in the plan by then.
Request request_read(JsonReader *r, const Json *object);
