// Nights that could not be done. Each leaves a small file in the history, where its bundle would have been.
#pragma once

#include "compare/summary.h"

// `name` is the bundle's that there would have been, and `error` must be redacted. It belongs to the arena.
Summary failed_night(Arena *a, const char *name, const Record *record, const char *error);
bool failure_save(Arena *a, const char *folder, const Summary *night, Error *err);
// From its record, or from the checkpoint of a run that was killed. A record that can't be read is a damaged
// night.
Summary failure_load(Arena *a, const char *folder, const char *name);
// For a night that failed and was then resumed to its end.
void failure_forget(Arena *a, const char *out);
