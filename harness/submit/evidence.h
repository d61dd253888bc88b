// A folder of bundles that are fit to publish, and its index. `submit` and `index --check` apply the
// same rules. Bundles are only ever read. Returned values belong to the arena.
#pragma once

#include "bundle/signature.h"
#include "verify/bundle.h"

#define SIGNERS_NAME "allowed_signers"
// What the folder holds beside its bundles.
#define EVIDENCE_FILES "README.md index.html index.json " SIGNERS_NAME

typedef struct {
    size_t bundles;
    Strings problems;
} IndexResult;

// Writes the folder's index. With `check` it writes nothing, but checks that the index is up to date and that
// every entry of the folder is fit to publish.
bool evidence_index(Arena *a, const char *folder, bool check, IndexResult *result, Error *err);
// Whether `path` is taken by a different bundle somewhere other than on the disk, such as on a git branch.
// Bundles are told apart by their manifests.
typedef bool IsTaken(Arena *a, const char *path, const char *manifest);
// Renders the bundle afresh, signs it with `key` (or the usual one) and copies it to *path in `folder`.
// A copy that is there already is kept as it is. `is_taken` may be NULL.
bool evidence_add(Arena *a, const char *folder, Bundle *bundle, const char *key, IsTaken *is_taken,
                  const char **path, Signer *signer, Error *err);
