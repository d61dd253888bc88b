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
// The bundles that could be served, newest first. Fails if there is none.
bool history_certificates(Arena *a, const char *folder, Strings *paths, Error *err);
// Makes the folder's trend page afresh, unless a file of the user's has its name. Gives its path, or NULL.
const char *history_write_page(Arena *a, const char *folder, Summaries nights);
