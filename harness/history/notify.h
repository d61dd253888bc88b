// Telling someone of a bad night, through a command of theirs.
#pragma once

#include "base/arena.h"

// Borrowed.
typedef struct {
    const char *outcome, *headline, *bundle;
    const char *summary; // Markdown
} Notice;

// Runs `command` with no shell, for a limited time. Whatever goes wrong is only a warning.
void notify(Arena *a, const char *command, const Notice *notice);
