// Keeping a growing record within what a bundle may hold, so that it can always be sealed.
#pragma once

#include "bundle/record.h"

// Running totals. Zero them before the first call of record_size_admit.
typedef struct {
    size_t raw_bytes, manifest_bytes, manifest_values, processes;
} RecordSize;

// Adds a process to the totals, or returns false if that would exceed a limit. The first call also counts
// what the record already holds.
bool record_size_admit(RecordSize *size, const Record *record, const Process *process);
// Returns how full the bundle is, from 0 to 1, by the limit that it is closest to reaching.
double record_size_share(const RecordSize *size);
