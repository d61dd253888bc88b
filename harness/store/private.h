// What only its owner may read: a key for hashing secrets, and the secrets that an unfinished run will need
// again. Results belong to the arena.
#pragma once

#include "base/json.h"
#include "store/cache.h"

// A SHA-256 of the text, against which nobody can test a guess without the key in that file. With
// `may_write`, a missing key is made. If it stays missing, the hash is a different one each time.
const char *private_hash(Arena *a, const char *key_path, bool may_write, const char *text);
// Its first 16 digits.
const char *private_digest(Arena *a, const char *key_path, bool may_write, const char *text);
// The path of the cache's own key, and a digest under that key.
const char *private_key_in_cache(Arena *a, const Cache *cache);
const char *private_digest_in_cache(Arena *a, const Cache *cache, const char *text);

// The text with a mark in place of each withheld value. The cache keeps the values.
const char *with_private_marks(Arena *a, const char *text);
// The reverse. A mark stays if the cache lacks its value.
const char *with_private_values(Arena *a, const char *text);
// The same pair for a JSON document and its text. The second fails if a value is lacking.
const char *private_put_aside(Arena *a, const Json *document);
bool private_put_back(Arena *a, const char *text, const char **whole, Error *err);
