// Runs the user's --notify command, to tell it how a run ended.
#pragma once

#include "base/text.h"

// Strings are borrowed.
typedef struct {
    const char *outcome, *headline, *bundle;
    const char *summary; // Markdown
} Notice;

// Runs `command` with no shell, for a limited time. Whatever goes wrong is only a warning.
void notify(Arena *a, const char *command, const Notice *notice);
