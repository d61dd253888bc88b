// `serve MODEL`: finds an earlier run of the model that still holds, or else makes one, and then serves that.
#pragma once

#include "cli/tables.h"

// Whether the argument of `serve` is a model or a plan, and not a bundle or a folder of bundles.
bool names_a_model(Arena *a, const char *what);
// Returns the exit code, like any command. `options` must not have been settled yet.
int serve_model(Arena *a, const Verb *serve, const Options *options, Error *err);
