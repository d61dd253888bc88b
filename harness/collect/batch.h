// The runs of one command line, which share their machines. One that fails does not stop the others.
#pragma once

#include "collect/run.h"

typedef struct {
    Run *run; // NULL for one that was sealed before this resumption
    const char *out;
    Error error; // with a status of 0 unless it has failed
} BatchEntry;

// Everything belongs to the machines' arena.
typedef LIST(BatchEntry) Batch;

// One run for each of `whats`, or else one for the command.
bool batch_load(Machines *machines, Strings whats, Strings command, Batch *batch, Error *err);
// The run that was to be sealed at `out`, and all that were begun with it.
bool batch_load_unfinished(Machines *machines, const char *out, Batch *batch, Error *err);
// Claims a place for each run: `out` or a folder of its name in it, or with NULL a dated name in `folder`.
bool batch_begin(Arena *a, Batch batch, const char *out, const char *folder, Error *err);
// Removes the checkpoints that hold nothing, and tells each other failure how to go on.
void batch_tidy(Arena *a, Batch batch);
