// Who uses a VM. The kernel drops a lease with its process, so none is ever stale.
#pragma once

#include "base/error.h"

// Zeroes hold nothing. The arena closes its descriptors.
typedef struct {
    bool is_held;
    int gate, use;
} Lease;

// Takes a lease in the files that start with `stem`. Until lease_open_gate, nobody else can take or end one.
bool lease_take(Arena *a, const char *stem, Lease *lease, bool *has_others, Error *err);
// Whether nobody else has one at this moment.
bool lease_is_sole(const Lease *lease);
// Ends it, and says whether it was the last. Until lease_open_gate, that stays so.
bool lease_end(Lease *lease);
void lease_open_gate(const Lease *lease);
