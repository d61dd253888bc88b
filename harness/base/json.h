// JSON over cJSON: limits, errors that point at a line, and a printer. Trees belong to the arena,
// and strings read from a tree point into it.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <cjson/cJSON.h>

typedef cJSON Json;

enum { JSON_MAX_DEPTH = 32, JSON_MAX_VALUES = 150000 };

// Reads a document into typed structs. The first mistake is kept and later calls return their
// fallbacks, so a caller reads every field and looks at `failed` once.
typedef struct {
    Arena *arena;
    const char *name, *text;
    Json *root;
    Error *err;
    bool failed;
} JsonReader;

bool json_open(JsonReader *r, Arena *a, const char *name, const char *text, Error *err);
// The value that starts at *text, which is moved past it. NULL if malformed or over the limits.
Json *json_next(Arena *a, const char **text);

PRINTF(3, 4) void json_fail(JsonReader *r, const Json *at, const char *format, ...);
// `object`, unless NULL, must have all the `required` keys, each key once, and no others but the
// `optional` ones. Both lists are space-separated.
void json_keys(JsonReader *r, const Json *object, const char *required, const char *optional);
// An absent or null member gives the fallback, or NULL.
const char *json_string(JsonReader *r, const Json *object, const char *key, const char *fallback);
const char *json_choice(JsonReader *r, const Json *object, const char *key, const char *choices,
                        const char *fallback);
const char *json_sha256(JsonReader *r, const Json *object, const char *key);
double json_number(JsonReader *r, const Json *object, const char *key, double low, double high,
                   double fallback);
double json_whole(JsonReader *r, const Json *object, const char *key, double low, double high,
                  double fallback);
int json_int(JsonReader *r, const Json *object, const char *key, int low, int high, int fallback);
bool json_bool(JsonReader *r, const Json *object, const char *key, bool fallback);
const Json *json_array(JsonReader *r, const Json *object, const char *key, int most);
const Json *json_object(JsonReader *r, const Json *object, const char *key);
Strings json_strings(JsonReader *r, const Json *object, const char *key);
// An object whose members are strings, numbers or booleans, as text.
Pairs json_pairs(JsonReader *r, const Json *object, const char *key);

// For other programs' output, where anything may be missing: these give NULL or NAN.
Json *member(const Json *object, const char *key);
const char *member_text(const Json *object, const char *key);
double member_number(const Json *object, const char *key);
// A string, number or boolean as text.
const char *scalar_text(Arena *a, const Json *value);

// Building. With a NULL key the value goes at the end of an array. NULL and NAN become null, and
// a member of the same name is replaced.
Json *new_object(Arena *a);
Json *json_copy(Arena *a, const Json *value);
Json *put_object(Json *parent, const char *key);
Json *put_array(Json *parent, const char *key);
void put_copy(Json *parent, const char *key, const Json *value);
void put_text(Json *parent, const char *key, const char *text);
void put_number(Json *parent, const char *key, double number);
void put_rounded(Json *parent, const char *key, double number, int decimals);
void put_bool(Json *parent, const char *key, bool value);
void put_strings(Json *parent, const char *key, Strings strings);
void put_pairs(Json *parent, const char *key, Pairs pairs);

// Indented by two spaces, valid UTF-8, ending in a newline.
const char *json_print(Arena *a, const Json *value);
// The path of the first place where two values differ, or NULL.
const char *json_difference(Arena *a, const Json *left, const Json *right, const char *path);
