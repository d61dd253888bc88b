// Pieces of messages for people: sizes, times, the end of a log. Returned values belong to the arena.
#pragma once

#include "base/text.h"

// Returns the word in the space-separated `words` that is closest to the misspelt `word`.
const char *nearest(Arena *a, const char *word, const char *words);
// Formats the last few lines of a log for the end of a message. Each is indented on a line of its own.
const char *log_tail(Arena *a, const char *text);
// Shortens a message to one line: its first line, followed by the last line of any log_tail in it.
const char *log_gist(Arena *a, const char *message);
const char *human_size(Arena *a, double bytes);
const char *human_duration(Arena *a, double seconds);
// "s" unless the count is one.
const char *plural(size_t count);
