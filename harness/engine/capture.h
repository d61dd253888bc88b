// Parses a benchmark's output that was copied from a terminal or a CI log, and so has log lines mixed in.
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

// Splits the text into its JSON values and its log, which belong to the arena. *log is NULL if there is no
// log. *lists is set to the number of top-level JSON arrays, of which each process prints one. Returns false
// if the JSON is cut short or malformed.
bool split_capture(Arena *a, const char *text, const char **json, const char **log, size_t *lists);

// The engine whose output this is, or NULL.
const Engine *engine_recognising(const char *json);
