// A history's accepted.txt, which lists the nights that the user has made a baseline. Returned values belong
// to the arena.
#pragma once

#include "compare/summary.h"

bool accepted_names(Arena *a, const char *folder, Strings *names, Error *err);
// Warns about each name in `accepted` that is not among `names`, the nights of the history.
void warn_of_unknown_names(Arena *a, Strings accepted, Strings names);
// Makes the night at `given`, a name or a path, the baseline of its series.
bool history_accept(Arena *a, const char *folder, Summaries nights, const char *given, Error *err);
