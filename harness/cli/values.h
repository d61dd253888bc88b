// An option's field, as text both ways. Strings are borrowed or belong to the arena.
#pragma once

#include "cli/tables.h"

// A switch takes any text.
bool option_set(Arena *a, const Option *option, const char *value, Options *options, Error *err);
// NULL when it was not given, and "" for a switch that was.
const char *option_get(Arena *a, const Option *option, const Options *options);
