// The values that no text may show as it leaves the program, such as a password among the user's arguments.
// They are set while a request is read, before any thread starts, and last as long as the process. Results
// belong to the arena.
#pragma once

#include "base/json.h"

// From now on, `mark` is shown in place of `value`. Both are copied.
void withhold(const char *value, const char *mark);
// Each pair is a value and its mark.
Pairs withheld_values(void);

// These two return their argument itself if it holds no such value. NULL stays NULL.
Bytes bytes_without_withheld(Arena *a, Bytes bytes);
const char *without_withheld(Arena *a, const char *text);
// Replaces each key of `marks` by its value, wherever it is a word of its own or is too long to be there by
// chance.
Bytes with_marks(Arena *a, Bytes bytes, Pairs marks);

// A copy in which `change` was applied to every string, and to every number that is the value of a variable.
Json *json_with_texts_changed(Arena *a, const Json *value, const char *(*change)(Arena *a, const char *text));
