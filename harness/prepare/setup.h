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
    Json *own_pins; // a lock of the files that were named instead of pinned, which resuming needs; or NULL
    Pairs given;    // where those files are, by what the plan calls them
} Setup;

// From inside a guest, this machine is not the host.
bool request_lacks_host(const Request *request);
// Takes a plan that was made or read, applies the request's overrides, and pins any release that it names.
bool setup_override(Setup *setup, Error *err);
// Adds the plan's build to the lock, if the request named a release that is not there.
bool setup_pin_release(Setup *setup, Error *err);
// The copy of the model or of another of the plan's files that the user named, or NULL.
const char *model_given(const Setup *setup, const char *what);
