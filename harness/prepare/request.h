// What the user asked of a run. Strings are borrowed, and NULL or zero when not given.
#pragma once

#include "engine/plan_reading.h"
#include "plan/request_words.h"
#include "store/cache.h"

#define HISTORY_KEY "private.key"

typedef struct {
    const char *guest, *host;
    const char *model, *llama, *guest_llama, *python, *guest_python, *shim;
    const char *ssh_config, *lock, *serve, *image, *notify;
    const char *out, *history, *junit, *summary;
    Overrides overrides;
    int keep;
    bool strict, rehash, create, real_home;
    const Json *recalled; // the cache's receipt of the bundle that is run again or served; see receipts.h
    const Json *saved; // all of the above but the notifier, which may hold a secret; see plan/request_words.h
} Request;

// Returns an id for the request, made from the plan or model `what` (or NULL), the server, the picture and
// the words after "--". It depends only on what the user typed, so a run that fails at once gets the same id
// as one that finishes. If the words may hold a secret, the hash is keyed so that the secret can't be guessed
// from it, unless `cache` is NULL. The id belongs to the arena.
const char *request_id(Arena *a, const Request *request, const Cache *cache, const char *what, Strings words);
// If `what` is a path, returns it as an absolute path. Anything else is returned unchanged.
const char *request_spelling(Arena *a, const char *what);
