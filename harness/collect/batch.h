// The runs of one command line, which share their machines. One that fails does not stop the others.
#pragma once

#include "collect/run.h"

typedef struct {
    Run *run;        // NULL for a run that was already sealed when the batch was resumed
    const char *out; // where it is sealed, or would have been
    Error error;     // its status is 0 unless the run has failed
} BatchEntry;

// Everything belongs to the machines' arena.
typedef LIST(BatchEntry) Batch;

// One run for each of `whats`, or else one for the command. Nothing is loaded yet, so this can't fail.
Batch batch_new(Machines *machines, Strings whats, Strings command);
// Loads each run's plan. Invalid input fails the whole batch, unless the runs go into a history. Then only
// that run fails.
bool batch_load(Machines *machines, Batch batch, Error *err);
// Loads the unfinished run that was to be sealed at `out`, and the other runs of its batch.
bool batch_load_unfinished(Machines *machines, const char *out, Batch *batch, Error *err);
// Chooses the path at which each run will be sealed. A single run gets `out` itself, and several get folders
// in `out` that are named after their plans. If `out` is NULL, each gets a dated name in `folder`.
void batch_choose_paths(Arena *a, Batch batch, const char *out, const char *folder);
// Claims those paths by making their checkpoints, or locks the existing checkpoints of a resumed batch. `out`
// is as for batch_choose_paths.
bool batch_begin(Arena *a, Batch batch, const char *out, bool resuming, Error *err);
// Fails each run that has not failed yet.
void batch_fail(Batch batch, const Error *err);
// Removes the checkpoints that are finished or hold nothing. For each other run that failed, it adds the
// command that resumes it to the error.
void batch_tidy(Arena *a, Batch batch);
