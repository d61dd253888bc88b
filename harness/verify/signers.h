// A submitter's lines of allowed_signers. Results belong to the arena.
#pragma once

#include "bundle/contents.h"

typedef struct {
    Strings own;    // for the key that signed, without the key's comment, which is often login@machine
    Strings others; // as they were written
} NewSigners;

// Sorts the lines of the user's file that the text `known` lacks. Fails if the file holds a private key.
bool signers_sort_new(Arena *a, const char *path, const char *known, const Contents *bundle,
                      NewSigners *lines, Error *err);
// Adds each of the lines that the file lacks.
bool signers_append(Arena *a, const char *path, Strings lines, Error *err);
// A message about the first line of the file that is neither a signer nor a comment; or NULL.
const char *signers_bad_line(Arena *a, const char *path);
