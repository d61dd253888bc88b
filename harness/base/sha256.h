// SHA-256, as 64 lower-case hex digits owned by the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

// libsodium's, which is the one that evidence is sealed and checked with.
const char *sha256(Arena *a, Bytes bytes);
// The fastest there is, in constant memory. The descriptor is read to its end and stays open.
bool sha256_descriptor(Arena *a, int fd, const char *name, const char **hash, Error *err);
// 64 hex digits in either case, made lower case; NULL for anything else, such as NULL.
const char *sha256_parse(Arena *a, const char *text);
// Hex digits from the system's random source.
const char *random_token(Arena *a);
