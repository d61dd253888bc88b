// A command's words, into its options.
#pragma once

#include "cli/tables.h"

// argv[0] is the verb. *help is set, and nothing more is read, at --help.
bool parse_options(Arena *a, const Verb *verb, int argc, char **argv, Options *options, bool *help,
                   Error *err);
