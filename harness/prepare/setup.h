// What is settled about a run before any machine is touched. Everything is borrowed or in the arena.
#pragma once

#include "plan/lock.h"
#include "prepare/request.h"
#include "store/cache.h"

typedef struct {
    Arena *arena;
    const Request *request;
    const Cache *cache;
    Plan *plan;
    Lock lock;
} Setup;

// From inside a guest, this machine is not the host.
bool request_lacks_host(const Request *request);
// Loads the plan that `name` stands for, with the request's overrides, and the lock.
bool setup_load(Setup *setup, const char *name, Error *err);
// The copy of the model or of another of the plan's files that the user named, or NULL.
const char *model_given(const Setup *setup, const char *what);
