// `--keep`: deletes the old nights that a history can lose without changing the result of later comparisons.
#pragma once

#include "compare/summary.h"

// `nights` are the folder's nights, already loaded. The runs that `spare` names are kept, and so are their
// checkpoints.
bool history_prune(Arena *a, const char *folder, Summaries nights, int keep, Strings spare, Error *err);
