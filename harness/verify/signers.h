// The lines that a submitter has added to evidence/allowed_signers. Returned values belong to the arena.
#pragma once

#include "bundle/contents.h"

typedef struct {
    // The lines for the key that signed the bundle. The key's comment is removed, since it is often
    // login@machine.
    Strings own;
    Strings others; // the other new lines, unchanged
} NewSigners;

// Takes the lines of the file at `path` that are not in the text `known`, and divides them into `own` and
// `others`. Fails if the file holds a private key.
bool signers_sort_new(Arena *a, const char *path, const char *known, const Contents *bundle,
                      NewSigners *lines, Error *err);
// Adds each of the lines that the file lacks.
bool signers_append(Arena *a, const char *path, Strings lines, Error *err);
// A message about the first line of the file that is neither a signer nor a comment; or NULL.
const char *signers_bad_line(Arena *a, const char *path);
