// The scripts that we run on a machine print each tool's output under a line "-- NAME".
#pragma once

#include "base/arena.h"

// The text of that section, which belongs to the arena; or NULL.
const char *section(Arena *a, const char *text, const char *name);
