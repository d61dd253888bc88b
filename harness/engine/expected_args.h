// The arguments that a plan allows on a process's command line. This is looser than the code that builds the
// command line, since the exact words depend on the build and on metalproof's release. Strings are borrowed.
#pragma once

#include "base/text.h"

typedef struct {
    // The user's own arguments, which end the command line. One that holds a {KEY} matches any word.
    Strings last_words;
    bool only_those;   // nothing but the program may come before `last_words`
    Pairs required;    // flags that must come before `last_words`; a NULL value matches any value
    const char *once;  // optional flags that may appear once, separated by spaces
    const char *often; // optional flags that may appear several times; or NULL
} ExpectedArgs;

// Returns the first word of `argv` that is not allowed, or else the first required flag that is missing or
// has the wrong value. Returns NULL if the command line is as expected.
const char *unexpected_word(Arena *a, const ExpectedArgs *expected, Strings argv);
