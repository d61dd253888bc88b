// Keeping a growing record within what a bundle may hold, so that it can always be sealed.
#pragma once

#include "bundle/record.h"

// Zero before the first call.
typedef struct {
    size_t raw_bytes, manifest_bytes, manifest_values, processes;
} RecordSize;

// Counts one more process, unless that would pass a limit. The first call also counts the record so far.
bool record_size_admit(RecordSize *size, const Record *record, const Process *process);
// The largest share of any limit that is used.
double record_size_share(const RecordSize *size);
