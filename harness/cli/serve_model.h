// `serve MODEL`: serves the model on the strength of an earlier run that checked it. If there is no such run,
// or its files or machines have changed, the model is checked first.
#pragma once

#include "cli/tables.h"

// Whether the argument of `serve` is a model or a plan, and not a bundle or a folder of bundles.
bool names_a_model(Arena *a, const char *what);
// Returns the exit code, like any command. `options` must not have been through settle_request yet.
int serve_model(Arena *a, const Verb *serve, const Options *options, Error *err);
