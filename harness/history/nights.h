// A history is a folder of bundles and failed nights, and a list of the nights that someone accepted.
// Results belong to the arena.
#pragma once

#include "collect/batch.h"
#include "compare/comparison.h"

// Its nights, oldest first. The bundles that `nights` already holds are not opened again.
bool history_load(Arena *a, const char *folder, Summaries *nights, Error *err);
// A run against the nights before it, or against all of them if it is not among them.
Comparison compare_with_history(Arena *a, const char *folder, Summaries nights, const Summary *run,
                                double margin);
// Makes the night at `given`, a name or a path, the baseline of its series.
bool history_accept(Arena *a, const char *folder, Summaries nights, const char *given, Error *err);
// Gives each run its series. If another series has the name of its plan, adds the start of the run's id to
// that.
void history_name_runs(Arena *a, Summaries nights, Batch batch);
// The bundles that could be served, newest first. Fails if there is none.
bool history_certificates(Arena *a, const char *folder, Strings *paths, Error *err);
// Notes in a new night's record what the history holds now.
void history_place(Arena *a, Summaries nights, Record *record);
// Makes the folder's trend page afresh, unless a file of the user's has its name. Gives its path, or NULL.
const char *history_write_page(Arena *a, const char *folder, Summaries nights);
