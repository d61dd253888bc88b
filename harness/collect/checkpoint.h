// A checkpoint is an unfinished run on disk. It is a folder like a bundle's, but unredacted and unsealed, and
// it also holds the request.
#pragma once

#include "bundle/record.h"

#define CHECKPOINT_SUFFIX ".partial"
// The suffix of the file that records, in a history, a night whose run could not be done.
#define FAILURE_SUFFIX ".failed.json"

// Strings belong to the arena that was given.
typedef struct {
    const char *folder;     // NULL for a record that is kept in memory only
    size_t trials, untimed; // how many processes of each list already have their files on disk
    double saved_at;
} Checkpoint;

// Where the run that will be sealed at `out` is kept until then.
const char *checkpoint_folder(Arena *a, const char *out);
// The path at which the run named by --resume will be sealed. `given` may be that path, its checkpoint, or a
// folder of runs.
const char *resumed_out(Arena *a, const char *given);
bool is_checkpoint(Arena *a, const char *folder);

// Marks the checkpoint as in use until the arena is freed or this process ends, however it ends.
void checkpoint_hold(Arena *a, const char *folder);
// Whether a running process holds the checkpoint.
bool checkpoint_is_held(Arena *a, const char *folder);
// Whether its run ended before anything was measured, as when it is killed during a download.
bool checkpoint_is_empty(Arena *a, const char *folder);

bool checkpoint_create(Arena *a, const char *folder, const Record *record, const Json *request,
                       Checkpoint *checkpoint, Error *err);
// Writes what is new in the record. On return it survives a power cut.
bool checkpoint_save(Checkpoint *checkpoint, const Record *record, Error *err);
// Like checkpoint_save, but does nothing if the record has many processes and was saved within the last
// second.
bool checkpoint_save_soon(Checkpoint *checkpoint, const Record *record, Error *err);
bool checkpoint_load(Arena *a, const char *folder, Record *record, Checkpoint *checkpoint, Error *err);
// Reads the options that the run began with, as a JSON object keyed by flag.
bool checkpoint_request(Arena *a, const char *folder, JsonReader *request, Error *err);
