// What a plan lets a process's command line hold. It is looser than the code that builds one, since that
// depends on the build and on the release. Strings are borrowed.
#pragma once

#include "base/text.h"

typedef struct {
    Strings last_words; // the user's own, which end the line. One with a placeholder stands for any word
    bool only_those;    // nothing but the program comes before them
    Pairs required;     // flags that come before them, each with its value, or with NULL for any
    const char *once;   // further flags that may, separated by spaces
    const char *often;  // and those that may come several times; or NULL
} ExpectedArgs;

// The first word that the plan does not explain, or else the first that it asks for in vain; or NULL.
const char *unexpected_word(Arena *a, const ExpectedArgs *expected, Strings argv);
bool looks_like_flag(const char *word);
