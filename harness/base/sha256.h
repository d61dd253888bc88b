// SHA-256, as 64 lower-case hex digits owned by the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Hashes bytes in memory with libsodium, the implementation that seals and checks evidence.
const char *sha256(Arena *a, Bytes bytes);
// Hashes a file with the fastest implementation available, in constant memory. The descriptor is read to its
// end and stays open.
bool sha256_descriptor(Arena *a, int fd, const char *name, const char **hash, Error *err);
// Returns the text in lower case if it is exactly 64 hex digits. Returns NULL for anything else, including
// NULL.
const char *sha256_parse(Arena *a, const char *text);
// Hex digits from the system's random source.
const char *random_token(Arena *a);
