// Parses JSON with cJSON, with limits on depth and size. Trees belong to the arena, and strings read from a
// tree point into it.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <cjson/cJSON.h>

typedef cJSON Json;

enum { JSON_MAX_DEPTH = 32, JSON_MAX_VALUES = 150000 };

// Parses the value that starts at *text, and moves *text past it. Returns NULL if the value is malformed or
// over the limits.
Json *json_next(Arena *a, const char **text);
// Whether the first value of the text keeps to the limits.
bool json_within_limits(const char *text);
// Returns a pointer just past the string literal that starts at `at`.
const char *json_skip_string(const char *at);
Json *new_object(Arena *a);
Json *json_copy(Arena *a, const Json *value);

// Lenient getters, for other programs' output. They return NULL or NAN if the member is missing or has
// another type.
Json *member(const Json *object, const char *key);
const char *member_text(const Json *object, const char *key);
double member_number(const Json *object, const char *key);
// A string, number or boolean as text.
const char *scalar_text(Arena *a, const Json *value);
