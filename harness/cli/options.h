// Parses the command line, and saves a run's request in a form that can be repeated later from any folder.
#pragma once

#include "cli/tables.h"

// argv[0] is the verb. On --help, this sets *help and reads no further.
bool parse_options(Arena *a, const Verb *verb, int argc, char **argv, Options *options, bool *help,
                   Error *err);

// With --resume or a bundle, restores the options of that earlier run. Then makes the options' paths
// absolute, and stores the whole request as JSON in `options->request.saved`, which belongs to the arena.
bool settle_request(Arena *a, const Verb *verb, Options *options, Error *err);
// Whether the word is the path of a bundle, as a folder or packed.
bool names_a_bundle(Arena *a, const char *word);
