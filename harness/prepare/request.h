// What the user asked of a run. Strings are borrowed, and NULL or zero when not given.
#pragma once

#include "engine/plans.h"

typedef struct {
    const char *guest, *host;
    const char *model, *llama, *guest_llama, *python, *guest_python, *shim;
    const char *ssh_config, *lock, *serve, *notify;
    const char *out, *history, *junit, *summary;
    Overrides overrides;
    int keep;
    bool strict, rehash;
    const Json *saved; // the options that a resumed run needs, by flag
} Request;
