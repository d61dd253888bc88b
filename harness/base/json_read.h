// Strict reading of a JSON document, with errors that point at a line. Returned values belong to the arena.
#pragma once

#include "base/json.h"

// Reads a document into typed structs. The first mistake is kept and later calls return their
// fallbacks, so a caller reads every field and looks at `failed` once.
typedef struct {
    Arena *arena;
    const char *name;
    const char *text; // NULL if the tree was built in memory, in which case errors have no line number
    Json *root;
    Error *err;
    bool failed;
    bool unfamiliar; // the mistake was a key or a choice that a later release might know
} JsonReader;

bool json_open(JsonReader *r, Arena *a, const char *name, const char *text, Error *err);
PRINTF(3, 4) void json_fail(JsonReader *r, const Json *at, const char *format, ...);
// Checks that the object has every `required` key, no key twice, and no key that is in neither list. Both
// lists are space-separated. A NULL object passes.
void json_keys(JsonReader *r, const Json *object, const char *required, const char *optional);
// If the member is absent or null, these getters return `fallback`. Those that take no fallback return NULL
// or an empty list.
const char *json_string(JsonReader *r, const Json *object, const char *key, const char *fallback);
const char *json_choice(JsonReader *r, const Json *object, const char *key, const char *choices,
                        const char *fallback);
// The index in `names` of the member's text. NULL entries of `names` never match.
int json_enum(JsonReader *r, const Json *object, const char *key, const char *const *names, int count,
              int fallback);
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
// Reads an object whose members are strings, numbers or booleans, and converts each value to text.
Pairs json_pairs(JsonReader *r, const Json *object, const char *key);
