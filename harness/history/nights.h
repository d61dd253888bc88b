// A history is a folder of bundles and failed nights, and a list of the nights that someone accepted.
// Returned values belong to the arena.
#pragma once

#include "collect/batch.h"
#include "compare/comparison.h"

// Loads the folder's nights, oldest first. Bundles that *nights already holds are not opened again.
bool history_load(Arena *a, const char *folder, Summaries *nights, Error *err);
// Compares a run with the nights before it, or with all of them if it is not itself one of the nights.
Comparison compare_with_history(Arena *a, const char *folder, Summaries nights, const Summary *run,
                                double margin);
// The bundles that could be served, newest first. Fails if there is none.
bool history_certificates(Arena *a, const char *folder, Strings *paths, Error *err);
// Rewrites the folder's trend page, unless the user has a file of their own with that name. Returns the
// page's path, or NULL if it was not written.
const char *history_write_page(Arena *a, const char *folder, Summaries nights);
// Like compare_with_history, with no notes or warnings for the user.
Comparison status_in_history(Arena *a, Summaries nights, const Summary *run, double margin);
