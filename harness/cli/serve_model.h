// `serve MODEL`: serves the model on the strength of an earlier run that checked it. If there is no such run,
// or its files or machines have changed, the model is checked first.
#pragma once

#include "cli/tables.h"

// Returns the exit code, like any command. `options` must not have been through settle_request yet.
int serve_model(Arena *a, const Verb *serve, const Options *options, Error *err);
