// The user's own workload under the shim, for `exec`.
#pragma once

#include "prepare/machines.h"

// What `exec` was asked to run. The strings are borrowed.
typedef struct {
    Strings argv;
    const char *folder; // where the workload starts, or NULL
    bool native;        // use the native shim profile instead of the published one
    bool require;       // fail unless the shim raises the device
    bool quiet;         // the shim's lines go to a file, and not to the workload's stderr
} ExecRequest;

// Opens the guest and runs the workload there. *status gets the workload's exit status.
bool exec_run(Machines *machines, const ExecRequest *request, int *status, Error *err);
