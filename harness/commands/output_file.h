// The files that options such as --junit write. An option that is taken for a switch swallows the next word, which
// may be a model or a plan. So each writes only to a file that is new, empty or of its own kind.
#pragma once

#include "commands/options.h"

// Fails if --junit, --summary or --save names any other file, or a place in a sealed bundle.
bool check_output_files(Arena *a, const Options *options, Error *err);
