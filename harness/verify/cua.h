// Cua's own evidence folders, which have results and raw samples but no manifest.
#pragma once

#include "bundle/contents.h"

// Checks that every figure in results.csv follows from the raw samples, to the precision at which it is
// printed. Files in `unlisted` are not used. *figures gets the number of figures checked.
bool cua_check(Arena *a, const Contents *contents, Strings unlisted, size_t *figures, Error *err);
