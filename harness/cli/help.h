// --help, the manual page and the shell completions, all generated from option_table and verb_table. Returned
// text belongs to the arena.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "cli/tables.h"

bool print_completions(Arena *a, const char *shell, Error *err);

void print_manual(Arena *a);

// With a NULL verb, the help for the whole program.
const char *help_text(Arena *a, const Verb *verb);
