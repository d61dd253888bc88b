// Building and printing JSON. A parent owns what is put in it, and copies keys and strings.
#pragma once

#include "base/json.h"

// In every put_ function, a NULL key appends the value to the array `parent`. NULL and NAN are written as
// null. An existing member of the same name is replaced.
Json *put_object(Json *parent, const char *key);
// Returns the member `key`, first adding it as an empty object if it is missing.
Json *object_at(Json *parent, const char *key);
Json *put_array(Json *parent, const char *key);
void put_copy(Json *parent, const char *key, const Json *value);
// Like put_copy, but keeps only the value's printed text, which takes a tenth of the memory. The copy can be
// printed, but not read.
void put_printed(Json *parent, const char *key, const Json *value);
void put_text(Json *parent, const char *key, const char *text);
void put_number(Json *parent, const char *key, double number);
void put_rounded(Json *parent, const char *key, double number, int decimals);
void put_bool(Json *parent, const char *key, bool value);
void put_strings(Json *parent, const char *key, Strings strings);
void put_pairs(Json *parent, const char *key, Pairs pairs);

// Prints the value as valid UTF-8, indented by two spaces and ending in a newline. The text belongs to the
// arena.
const char *json_print(Arena *a, const Json *value);
