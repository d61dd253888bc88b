// A bundle is data from anyone, so only one with a receipt here is ever served or run again. A receipt has
// all that it takes to make the request again, unredacted. Results belong to the arena.
#pragma once

#include "base/json.h"
#include "store/cache.h"

// A receipt is filed under the hash of its bundle's sums.
bool receipt_save(Arena *a, const Cache *cache, Bytes sums, const Json *receipt, Error *err);
// NULL if there is none.
const Json *receipt_find(Arena *a, const Cache *cache, Bytes sums);
// Where the later bundles of that receipt's request were sealed, newest first.
Strings receipt_successors(Arena *a, const Cache *cache, const Json *receipt);
