// Keeps the files that only the user may read: a key for hashing secrets, and the secrets that an unfinished
// run needs in order to resume. Returned values belong to the arena.
#pragma once

#include "base/json.h"
#include "store/cache.h"

// Returns a keyed SHA-256 of the text, so that nobody can test a guess without the key in the file
// `key_path`. With `may_write`, a missing key file is created. If there is still none, each call uses a new
// random key.
const char *private_hash(Arena *a, const char *key_path, bool may_write, const char *text);
// Returns the first 16 digits of private_hash.
const char *private_digest(Arena *a, const char *key_path, bool may_write, const char *text);
// The path of the cache's own key, and a digest under that key.
const char *private_key_in_cache(Arena *a, const Cache *cache);
const char *private_digest_in_cache(Arena *a, const Cache *cache, const char *text);

// Replaces each withheld value in the text with a mark, <private:DIGEST>, and saves the value in the cache.
const char *with_private_marks(Arena *a, const char *text);
// Undoes with_private_marks. A mark stays if the cache lacks its value.
const char *with_private_values(Arena *a, const char *text);
// The same two steps for a whole JSON document. private_put_aside prints it with marks. private_put_back
// restores the values in that text, and fails if the cache lacks any.
const char *private_put_aside(Arena *a, const Json *document);
bool private_put_back(Arena *a, const char *text, const char **whole, Error *err);
