// The values that no text may show as it leaves the program. They are set while a request is read, before any
// thread starts, and last as long as the process. Results belong to the arena.
#pragma once

#include "base/json.h"

// Both are copied.
void withhold(const char *value, const char *mark);
// Each is a value and its mark.
Pairs withheld_values(void);
// The bytes themselves if they hold none of those.
Bytes bytes_without_withheld(Arena *a, Bytes bytes);
// NULL stays NULL.
const char *without_withheld(Arena *a, const char *text);
// Replaces each key of `marks` by its value, wherever it is a word of its own or is too long to be chance.
Bytes with_marks(Arena *a, Bytes bytes, Pairs marks);
// A copy in which `change` has been given every string, and every number that is the value of a variable.
Json *json_with_texts_changed(Arena *a, const Json *value, const char *(*change)(Arena *a, const char *text));
