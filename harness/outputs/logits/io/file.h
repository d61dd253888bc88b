// Files of saved logits, in llama.cpp's layout. They run to hundreds of megabytes, so they are read one
// position at a time, and a bundle keeps only their hashes and the distances between them.
#pragma once

#include "engine/scorer.h"

// A file on this machine. The logits start at `offset`, after anything that a login shell printed.
typedef struct {
    const char *path;
    long offset;
} LogitsFile;

// Fills in *logits from the file. A file that is missing or short is not an error, and logits_are_whole is
// then false. The hash belongs to the arena.
bool logits_read(Arena *a, LogitsFile file, const ScoreMode *mode, Logits *logits, Error *err);
// Measures how far the logits in `other` are from those in `base`. Both files must be complete.
Distance logits_distance(LogitsFile base, LogitsFile other);
