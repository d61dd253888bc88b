// What a process's log says about the shim, and about why it failed. Results belong to the arena.
#pragma once

#include "base/arena.h"

typedef struct {
    bool loaded, enabled;
    const char *tag;
    const char *stayed_stock; // the reason it gave
    const char *forbidden;    // a setting that only a broader shim has
    double family_max, threadgroup_memory;
    bool settings_vary; // between the status lines of several processes
} ShimLog;

// `log` may be NULL.
ShimLog shim_log_read(Arena *a, const char *log);
// The line that most likely says why the program failed, or NULL.
const char *log_cause(Arena *a, const char *log);
// The same, but only a line such as an assertion or a lost command buffer.
const char *log_sure_cause(Arena *a, const char *log);
// Why dyld refused an inserted library, with the fix; NULL if the log shows no such thing.
const char *dyld_complaint(const char *log);
// Whether a loader passed over an inserted library and ran the program without it.
bool loader_skipped_library(const char *log);
