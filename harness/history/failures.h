// Nights whose run failed before it made a bundle. Each leaves a small file in the history, where its bundle
// would have been.
#pragma once

#include "compare/summary.h"

// The summary of a run that failed. `name` is what its bundle would have been called, and `error` must
// already be redacted. The result belongs to the arena.
Summary failed_night(Arena *a, const char *name, const Record *record, const char *error);
bool failure_save(Arena *a, const char *folder, const Summary *night, Error *err);
// Reads a failed night's file, or the checkpoint of a killed run. An unreadable file is a damaged night.
Summary failure_load(Arena *a, const char *folder, const char *name);
// Deletes the failure file of the run at `out`, once that run has been resumed and has finished.
void failure_forget(Arena *a, const char *out);
