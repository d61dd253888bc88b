// A benchmark's output as people capture it: from a terminal or a CI log, with its log mixed in.
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

// Splits the text into its JSON values and its log, which belong to the arena. *log is NULL if there is
// none. False if the JSON is cut short or malformed. *lists counts the JSON lists: each process prints one.
bool split_capture(Arena *a, const char *text, const char **json, const char **log, size_t *lists);

// The engine whose output this is, or NULL.
const Engine *engine_recognising(const char *json);
