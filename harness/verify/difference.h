// Where a sealed data file differs from ours. They are compared as data, so a field or a column that either
// side lacks is no difference, unless the first release had it. Each gives a where in the arena, or NULL.
#pragma once

#include "base/json.h"

// `skipped` has the space-separated keys that are passed over. `path` is the where of the two values.
const char *json_difference(Arena *a, const Json *ours, const Json *sealed, const char *skipped,
                            const char *path);
const char *csv_difference(Arena *a, const char *ours, const char *sealed);
