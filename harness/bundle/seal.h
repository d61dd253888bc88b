// SHA256SUMS and its signature. Evidence that fails is STATUS_EVIDENCE; being unable to check is
// another status. Results belong to the arena.
#pragma once

#include "bundle/contents.h"

#define SUMS_NAME "SHA256SUMS"
#define SIGNATURE_NAME "SHA256SUMS.sig"

// Adds SHA256SUMS, and leaves the contents sorted.
void seal(Arena *a, Contents *contents);
// Checks every listed file. *unlisted gets the others' names, bar the sums and the signature.
bool sums_check(Arena *a, const Contents *contents, Strings *unlisted, Error *err);

typedef struct {
    const char *key;       // type and fingerprint; NULL when unsigned
    const char *principal; // set only when an allowed-signers file vouches for the key
} Signer;

// Adds a signature, in place of any other. With a NULL `key`, the user's usual key or agent is used.
bool sign(Arena *a, Contents *contents, const char *key, Error *err);
// A signature that is there must be sound. With `allowed` (a path, or NULL) its principal is looked up.
bool signature_check(Arena *a, const Contents *contents, const char *allowed, Signer *signer, Error *err);
