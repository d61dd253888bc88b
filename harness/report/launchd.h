// A launchd job that runs this program. Results belong to the arena.
#pragma once

#include "base/text.h"

// Strings are borrowed.
typedef struct {
    const char *label;
    Strings words;       // after the program
    const char *folder;  // to run in, or NULL
    Strings other_paths; // that it reads, beside those among its words
    bool keeps_running;  // or else it starts each day at this time
    int hour, minute;
} LaunchdJob;

const char *launchd_plist(Arena *a, const LaunchdJob *job);
// Says on stderr how to install the job.
void launchd_explain(const LaunchdJob *job);
