// What only its owner may read: a key, and the secrets that an unfinished run needs again. Results belong to
// the arena.
#pragma once

#include "base/json.h"
#include "store/cache.h"

// A digest of the text that nobody can test a guess against without the key at that path. With `may_write`, a
// missing key is made. If it stays missing, the digest is another each time.
const char *private_digest(Arena *a, const char *key_path, bool may_write, const char *text);
// The same, with the cache's own key.
const char *private_digest_in_cache(Arena *a, const Cache *cache, const char *text);
// The document's text, in which a mark stands for each withheld value. The cache keeps the values.
const char *private_put_aside(Arena *a, const Json *document);
// The reverse, for a document that was read from such a text.
bool private_put_back(Arena *a, const char *text, const char **whole, Error *err);
