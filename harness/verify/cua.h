// Cua's own evidence folders, which have results and raw samples but no manifest.
#pragma once

#include "bundle/contents.h"

// Finds every figure of results.csv in the samples of the listed files, at the precision printed.
// *figures gets how many there were.
bool cua_check(Arena *a, const Contents *contents, Strings unlisted, size_t *figures, Error *err);
