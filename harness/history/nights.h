// A history is a folder of bundles, and a list of the nights that someone accepted. Results belong
// to the arena.
#pragma once

#include "compare/comparison.h"

// Its nights, oldest first.
bool history_load(Arena *a, const char *folder, Summaries *nights, Error *err);
// A run against the nights before it, or against all of them if it is not among them.
bool compare_with_history(Arena *a, const char *folder, const Summary *run, double margin, Comparison *c,
                          Error *err);
// Makes the night at `given`, a name or a path, the baseline of its series.
bool history_accept(Arena *a, const char *folder, const char *given, Error *err);
// Notes in a new night's record what the history holds now.
void history_place(Arena *a, const char *folder, Record *record);
// Makes the folder's trend page afresh, if it has one or `wanted` is set. Gives its path, or NULL.
const char *history_write_page(Arena *a, const char *folder, bool wanted);
