// Finds where a sealed data file differs from the one that we derive. They are compared as data, so a field
// or a column that only one side has is not a difference, unless the sealed file lacks one that every release
// writes. Each function returns the location of the first difference, in the arena, or NULL if there is none.
#pragma once

#include "base/json.h"

// `skipped` lists the keys to ignore, separated by spaces. `path` is the location of these two values in
// their documents, and is "" for the roots.
const char *json_difference(Arena *a, const Json *ours, const Json *sealed, const char *skipped,
                            const char *path);
const char *csv_difference(Arena *a, const char *ours, const char *sealed);
