// A receipt is the private record of a bundle that was sealed on this machine. It has everything needed to
// repeat the request, unredacted. A bundle could come from anyone, so a bundle must have a receipt on this
// machine to be served or run again. Returned values belong to the arena.
#pragma once

#include "base/json.h"
#include "store/cache.h"

// Saves the receipt under the hash of `sums`, the bundle's list of checksums.
bool receipt_save(Arena *a, const Cache *cache, Bytes sums, const Json *receipt, Error *err);
// Returns the receipt of the bundle whose list of checksums is `sums`, or NULL if there is none.
const Json *receipt_find(Arena *a, const Cache *cache, Bytes sums);
// The paths of the bundles that were sealed later for the same request as this receipt, newest first.
Strings receipt_successors(Arena *a, const Cache *cache, const Json *receipt);
// The paths of the bundles whose receipts pass the test, newest first. Some may be gone.
typedef bool ReceiptTest(const Json *receipt, const Json *wanted);
Strings receipts_matching(Arena *a, const Cache *cache, ReceiptTest *matches, const Json *wanted);
