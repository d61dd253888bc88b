// The files that options such as --junit write. A user who mistakes one of these options for a switch makes
// it take the next word, which may be a model or a plan. To avoid overwriting that, each option writes only
// to a file that is new, is empty, or already holds that option's kind of output.
#pragma once

#include "commands/options.h"

// Fails if --junit, --summary or --save names a file that it may not write, or a path inside a sealed bundle.
bool check_output_files(Arena *a, const Options *options, Error *err);

typedef enum { REPLACE, APPEND } WriteMode;
// Writes the file for one of those options, creating its folder if needed.
bool write_output_file(Arena *a, const char *path, const char *text, WriteMode mode, Error *err);
