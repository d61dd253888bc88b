// A batch is the runs that one command line asks for. They share their machines. A run that fails does not
// stop the others.
#pragma once

#include "collect/run.h"

typedef struct {
    Run *run;        // NULL for a run that was already sealed when the batch was resumed
    const char *out; // where it is sealed, or would have been
    Error error;     // its status is 0 unless the run has failed
} BatchEntry;

// Everything belongs to the machines' arena.
typedef LIST(BatchEntry) Batch;

// Makes one run for each plan or model in `whats`, or a single run of `command` if `whats` is empty. Nothing
// is loaded yet, so this can't fail.
Batch batch_new(Machines *machines, Strings whats, Strings command);
// Loads each run's plan. Invalid input in one run fails the whole batch. With --history, it fails only that
// run.
bool batch_load(Machines *machines, Batch batch, Error *err);
// Loads the unfinished run that was to be sealed at `out`, and the other runs of its batch.
bool batch_load_unfinished(Machines *machines, const char *out, Batch *batch, Error *err);
// Chooses the path at which each run will be sealed. A single run gets `out` itself, and several get folders
// in `out` that are named after their plans. If `out` is NULL, each gets a dated name in `folder`.
void batch_choose_paths(Arena *a, Batch batch, const char *out, const char *folder);
// Claims each run's path by making its checkpoint, or locks the existing checkpoints of a resumed batch.
// `out` is the same as for batch_choose_paths.
bool batch_begin(Arena *a, Batch batch, const char *out, bool resuming, Error *err);
// Fails each run that has not failed yet.
void batch_fail(Batch batch, const Error *err);
// Removes the checkpoints of the runs that succeeded, or all of them if no run got past its preflight. A
// failed run whose checkpoint is kept gets the command that resumes it added to its error.
void batch_tidy(Arena *a, Batch batch);
