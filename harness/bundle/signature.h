// The SSH signature of SHA256SUMS. A bad one is STATUS_EVIDENCE. Results belong to the arena.
#pragma once

#include "bundle/contents.h"

typedef struct {
    const char *key;       // type and fingerprint; NULL when unsigned
    const char *principal; // set only when an allowed-signers file vouches for the key
} Signer;

// Adds a signature, in place of any other. With a NULL `key`, the user's usual key or agent is used.
bool signature_sign(Arena *a, Contents *contents, const char *key, Error *err);
// A signature that is there must be sound. With `allowed` (a path, or NULL) its principal is looked up.
bool signature_check(Arena *a, const Contents *contents, const char *allowed, Signer *signer, Error *err);
