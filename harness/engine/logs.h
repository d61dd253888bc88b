// What a process's log says about the shim, and about why it failed. Returned values belong to the arena.
#pragma once

#include "base/arena.h"

typedef struct {
    bool loaded, enabled;
    const char *tag;
    const char *stayed_stock; // the shim's reason for leaving the device unchanged, or NULL
    const char *forbidden;    // a logged setting of the shim that rules out a certificate, or NULL
    double family_max, threadgroup_memory;
    bool settings_vary; // the log has several status lines, and their settings differ
} ShimLog;

// `log` may be NULL.
ShimLog shim_log_read(Arena *a, const char *log);
// The line that most likely says why the program failed, or NULL.
const char *log_cause(Arena *a, const char *log);
// Like log_cause, but only for a line that leaves no doubt, such as a failed assertion or command buffer.
const char *log_sure_cause(Arena *a, const char *log);
// Why dyld refused an inserted library, with the fix; NULL if the log shows no such thing.
const char *dyld_complaint(const char *log);
// Whether a loader passed over an inserted library and ran the program without it.
bool loader_skipped_library(const char *log);
