// The SSH signature of SHA256SUMS. A bad signature fails with STATUS_EVIDENCE. Returned values belong to the
// arena.
#pragma once

#include "bundle/contents.h"

typedef struct {
    const char *key;       // type and fingerprint; NULL when unsigned
    const char *principal; // set only when an allowed-signers file vouches for the key
} Signer;

// Adds a signature, replacing any earlier one. With a NULL `key`, the user's usual key or agent is used.
bool signature_sign(Arena *a, Contents *contents, const char *key, Error *err);
// An unsigned bundle passes, but a signature that is present must be valid. If `allowed` is not NULL, it is
// the path of an allowed-signers file in which the key's principal is looked up.
bool signature_check(Arena *a, const Contents *contents, const char *allowed, Signer *signer, Error *err);
