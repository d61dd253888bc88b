// The patterns that find a command's figures: POSIX extended regular expressions, kept small enough
// that one from a stranger's bundle can't exhaust time or memory.
#pragma once

#include "base/text.h"

// What is wrong with the pattern, to follow the words "the pattern"; NULL if nothing is.
const char *pattern_problem(const char *pattern);
// What the first group matched, for each line that matches. Lines over 512 bytes are passed over.
Strings pattern_matches(Arena *a, const char *pattern, const char *text);
// False if it has a mark for a word's edge. macOS and Linux read those differently, so a bundle that was
// sealed on one would not verify on the other.
bool pattern_is_portable(const char *pattern);
