// --help. Text belongs to the arena.
#pragma once

#include "cli/tables.h"

// With a NULL verb, the help for the whole program.
const char *help_text(Arena *a, const Verb *verb);
// Such as "--rounds N".
const char *option_usage(Arena *a, const Option *option);
