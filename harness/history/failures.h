// Nights that could not be done. Each leaves a small file in the history, where its bundle would have been.
#pragma once

#include "compare/summary.h"

// `name` is what the bundle would have been called. `error` must be redacted. The result
// belongs to the arena.
Summary failed_night(Arena *a, const char *name, const Record *record, const char *error);
bool failure_save(Arena *a, const char *folder, const Summary *night, Error *err);
// Reads a failed night's file, or the checkpoint of a killed run. An unreadable file is a damaged night.
Summary failure_load(Arena *a, const char *folder, const char *name);
// For a night that failed and was then resumed to its end.
void failure_forget(Arena *a, const char *out);
