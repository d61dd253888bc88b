// A bundle is data from anyone, so only one with a note here is ever served or run again. A note has all that
// it takes to make the request again, unredacted. Results belong to the arena.
#pragma once

#include "base/json.h"
#include "store/cache.h"

// A note is filed under the hash of its bundle's sums.
bool note_save(Arena *a, const Cache *cache, Bytes sums, const Json *note, Error *err);
// NULL if there is none.
const Json *note_find(Arena *a, const Cache *cache, Bytes sums);
// Where the later bundles of that note's request were sealed, newest first.
Strings note_successors(Arena *a, const Cache *cache, const Json *note);
