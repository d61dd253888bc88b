// `--keep`: what a history can lose without changing what tomorrow's comparison says.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Never removes the night named `spare`, which may be NULL.
bool history_prune(Arena *a, const char *folder, int keep, Strings spare, Error *err);
