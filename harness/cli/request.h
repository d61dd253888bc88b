// The options that make up a run's request, kept so that they mean the same on another day.
#pragma once

#include "cli/tables.h"

// With --resume, takes them from the unfinished run. Then makes their paths absolute, and sets the
// options' `words` and the request's `saved`, which belong to the arena.
bool settle_request(Arena *a, const Verb *verb, Options *options, Error *err);
