// How much memory a run needed. This bears on no verdict.
#pragma once

#include "judge/judgement.h"

// Sizes are in bytes, and NAN where unknown.
typedef struct {
    double guest;       // what the VM has
    double most_used;   // the most that it used at any reading, macOS included
    double swapped_out; // by the guest, while the work ran
    double needed;      // the model's files, and the buffers that its server logged for `context`
    int context;        // in tokens; 0 if no log has the buffers, so that `needed` is only the files
    double smallest_vm; // `needed` with room for macOS, in whole GiB
} MemoryUse;

MemoryUse memory_use(const Judgement *j);
