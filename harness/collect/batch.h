// The runs of one command line, which share their machines. One that fails does not stop the others.
#pragma once

#include "collect/run.h"

typedef struct {
    Run *run;        // NULL for one that was sealed before this resumption
    const char *out; // where it is sealed, or would have been
    Error error;     // with a status of 0 unless it has failed
} BatchEntry;

// Everything belongs to the machines' arena.
typedef LIST(BatchEntry) Batch;

// One run for each of `whats`, or else one for the command. Nothing is loaded yet, so this can't fail.
Batch batch_new(Machines *machines, Strings whats, Strings command);
// A wrong request fails the whole batch, unless the runs are nights: then only that night fails.
bool batch_load(Machines *machines, Batch batch, Error *err);
// The run that was to be sealed at `out`, and all that were begun with it.
bool batch_load_unfinished(Machines *machines, const char *out, Batch *batch, Error *err);
// Chooses a place for each run: `out` or a folder of its name in it, or with NULL a dated name in `folder`.
void batch_choose_paths(Arena *a, Batch batch, const char *out, const char *folder);
// Claims those places, or for a resumed batch the checkpoints. `out` is as for batch_choose_paths.
bool batch_begin(Arena *a, Batch batch, const char *out, bool resuming, Error *err);
// Fails each run that has not failed yet.
void batch_fail(Batch batch, const Error *err);
// Removes the checkpoints that hold nothing, and tells each other failure how to go on.
void batch_tidy(Arena *a, Batch batch);
