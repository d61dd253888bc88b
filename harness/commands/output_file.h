// The files that options such as --junit write. An option that is taken for a switch swallows the next word,
// which may be a model or a plan. So each writes only to a file that is new, empty or of its own kind.
#pragma once

#include "commands/options.h"

// Fails if --junit, --summary or --save names any other file, or a place in a sealed bundle.
bool check_output_files(Arena *a, const Options *options, Error *err);

typedef enum { REPLACE, APPEND } WriteMode;
// Writes such a file, and makes its folder.
bool write_output_file(Arena *a, const char *path, const char *text, WriteMode mode, Error *err);
