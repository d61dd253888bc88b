// The POSIX extended regular expressions that pick figures out of a command's output. Their size is limited,
// so that a pattern in a stranger's bundle can't exhaust time or memory.
#pragma once

#include "base/text.h"

// Says what is wrong with the pattern, as a phrase that follows the words "the pattern". NULL if it is valid.
const char *pattern_problem(const char *pattern);
// Returns the text of the first capture group for each line that matches. Lines over 512 bytes are skipped.
Strings pattern_matches(Arena *a, const char *pattern, const char *text);
// False if the pattern has a word-boundary operator, such as \<. macOS and Linux interpret those differently,
// so a bundle that was sealed on one would not verify on the other.
bool pattern_is_portable(const char *pattern);
