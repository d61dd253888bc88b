// One scoring process: running it, and bringing the logits that it saved to this machine.
#pragma once

#include "collect/collector.h"

// Its fields are borrowed. Files and text belong to the arena.
typedef struct {
    Arena *arena;
    Collector *collector;
    const char *folder; // on this machine, for logits from others
    const ScoreMode *mode;
    double *vocabulary; // NAN until a file has shown it
} LogitsJob;

typedef struct {
    Logits logits;
    LogitsFile file;
    bool whole;  // the process ended well and saved all of it
    bool usable; // and it is finite
} Saved;

// Adds the process to the record, and tries a second time after a crash or a NaN. `variable` is one more for
// its environment, or NULL. A disk that is full is an error.
bool save_logits(const LogitsJob *job, const Arm *arm, ProcessKind kind, const char *variable, Saved *saved,
                 Error *err);
