// `--keep`: what a history can lose without changing what tomorrow's comparison says.
#pragma once

#include "compare/summary.h"

// `nights` are the folder's. What is named in `spare` stays, and so does its checkpoint.
bool history_prune(Arena *a, const char *folder, Summaries nights, int keep, Strings spare, Error *err);
