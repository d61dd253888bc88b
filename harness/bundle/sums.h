// Writes and checks SHA256SUMS. A file that is missing or changed fails with STATUS_EVIDENCE. Being unable to
// make the check has another status. Returned values belong to the arena.
#pragma once

#include "bundle/contents.h"

#define SUMS_NAME "SHA256SUMS"
#define SIGNATURE_NAME "SHA256SUMS.sig"
// Keeps git from converting line ends, in whatever repository the bundle lands.
#define GIT_ATTRIBUTES_NAME ".gitattributes"
#define GIT_ATTRIBUTES "* -text\n"

// Adds SHA256SUMS, replacing any earlier one, and leaves the contents sorted.
void sums_add(Arena *a, Contents *contents);
// Checks every file that SHA256SUMS lists. *unlisted gets the names of the other files, except for SHA256SUMS
// itself and its signature.
bool sums_check(Arena *a, const Contents *contents, Strings *unlisted, Error *err);
