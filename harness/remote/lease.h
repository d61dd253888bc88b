// A lease is a shared file lock which shows that a process is using a VM. The kernel drops it when the
// process ends, so none is ever stale. A second lock, the gate, lets only one process at a time take or end a
// lease.
#pragma once

#include "base/error.h"

// A zeroed Lease holds nothing. The arena given to lease_take closes its descriptors.
typedef struct {
    bool is_held;
    int gate, use;
} Lease;

// Takes a lease, using lock files whose paths start with `stem`. The gate stays closed until lease_open_gate,
// and meanwhile nobody else can take or end a lease.
bool lease_take(Arena *a, const char *stem, Lease *lease, bool *has_others, Error *err);
// Whether ours is the only lease at this moment.
bool lease_is_sole(const Lease *lease);
// Ends the lease, and returns whether it was the last one. Nobody can take another until lease_open_gate.
bool lease_end(Lease *lease);
void lease_open_gate(const Lease *lease);
