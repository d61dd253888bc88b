// Words as a shell reads them: quoting, splitting and NAME=VALUE. Returned values belong to the arena.
#pragma once

#include "base/text.h"

// Whether the word is NAME=VALUE, with a name that a shell would take.
bool is_assignment(const char *word);
// Splits NAME=VALUE, and stores it with set_pair.
void set_assignment(Arena *a, Pairs *pairs, const char *word);
// Formats each pair as KEY=VALUE.
Strings assignments(Arena *a, Pairs pairs);
const char *shell_quoted(Arena *a, const char *word);
const char *shell_line(Arena *a, Strings words);
// Splits a line into words at its blanks, but not inside quotes. False if a quote is left open.
bool split_words(Arena *a, const char *line, Strings *words);
