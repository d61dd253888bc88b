// A withheld value is a secret, such as a password among the user's arguments, that must not appear in any
// output. A placeholder, called its mark, is shown instead. The values are registered while the request is
// read, before any thread starts, and last as long as the process. Returned values belong to the arena.
#pragma once

#include "base/json.h"

// From now on, `mark` is shown in place of `value`. Both are copied.
void withhold(const char *value, const char *mark);
// Each pair is a value and its mark.
Pairs withheld_values(void);

// These two replace each withheld value with its mark. They return the argument itself if it has none, and
// without_withheld returns NULL for NULL.
Bytes bytes_without_withheld(Arena *a, Bytes bytes);
const char *without_withheld(Arena *a, const char *text);
// Replaces each key of `marks` with that key's value. A short or numeric key is replaced only where it is a
// whole word, since it could be part of a longer word by chance.
Bytes with_marks(Arena *a, Bytes bytes, Pairs marks);

// Returns a copy of the JSON in which `change` has been applied to every string value. It is also applied to
// the numbers in an "env" object, since those are the values of environment variables.
Json *json_with_texts_changed(Arena *a, const Json *value, const char *(*change)(Arena *a, const char *text));
