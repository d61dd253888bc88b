// Reading the command line, and keeping a run's request so that it means the same on another day.
#pragma once

#include "cli/tables.h"

// argv[0] is the verb. *help is set, and nothing more is read, at --help.
bool parse_options(Arena *a, const Verb *verb, int argc, char **argv, Options *options, bool *help,
                   Error *err);

// With --resume or a bundle, takes the options from that run. Then makes their paths absolute, and sets the
// options' `words` and the request's `saved`, which belong to the arena.
bool settle_request(Arena *a, const Verb *verb, Options *options, Error *err);
