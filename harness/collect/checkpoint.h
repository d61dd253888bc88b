// An unfinished run on disk: a folder like a bundle's, unredacted and unsealed, with the request.
#pragma once

#include "bundle/record.h"

#define CHECKPOINT_SUFFIX ".partial"
// What a night that could not be done leaves in its history.
#define FAILURE_SUFFIX ".failed.json"

// Strings belong to the arena that was given.
typedef struct {
    const char *folder;     // NULL for a record that is kept in memory only
    size_t trials, untimed; // those whose files are on disk
    double saved_at;
} Checkpoint;

// Where the run that will be sealed at `out` is kept until then.
const char *checkpoint_folder(Arena *a, const char *out);
// The place where the run named by --resume will be sealed. `given` may be that place, its
// checkpoint, or a folder of runs.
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
// Like checkpoint_save, but skips a long record that was saved within the last second.
bool checkpoint_save_soon(Checkpoint *checkpoint, const Record *record, Error *err);
bool checkpoint_load(Arena *a, const char *folder, Record *record, Checkpoint *checkpoint, Error *err);
// The options that the run began with, by flag.
bool checkpoint_request(Arena *a, const char *folder, JsonReader *request, Error *err);
