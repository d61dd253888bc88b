// SHA256SUMS. Evidence that fails is STATUS_EVIDENCE; being unable to check is
// another status. Results belong to the arena.
#pragma once

#include "bundle/contents.h"

#define SUMS_NAME "SHA256SUMS"
#define SIGNATURE_NAME "SHA256SUMS.sig"
// Keeps git from converting line ends, in whatever repository the bundle lands.
#define GIT_ATTRIBUTES_NAME ".gitattributes"
#define GIT_ATTRIBUTES "* -text\n"

// Adds SHA256SUMS, in place of any other, and leaves the contents sorted.
void sums_add(Arena *a, Contents *contents);
// Checks every listed file. *unlisted gets the others' names, bar the sums and the signature.
bool sums_check(Arena *a, const Contents *contents, Strings *unlisted, Error *err);
