// A launchd job that runs this program. Returned values belong to the arena.
#pragma once

#include "base/text.h"

// Strings are borrowed.
typedef struct {
    const char *label;
    Strings words;       // the arguments that follow the program's path
    const char *folder;  // the working folder, or NULL
    Strings other_paths; // paths that the job reads, other than those in `words`
    bool keeps_running;  // if false, the job starts each day at `hour` and `minute`
    int hour, minute;
} LaunchdJob;

const char *launchd_plist(Arena *a, const LaunchdJob *job);
// Says on stderr how to install the job.
void launchd_explain(const LaunchdJob *job);
