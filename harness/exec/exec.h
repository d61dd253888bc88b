// The user's own workload under the shim, for `exec`.
#pragma once

#include "prepare/machines.h"

// Borrowed.
typedef struct {
    Strings argv;
    bool native;  // the profile; else the published one
    bool require; // fail unless the shim raises the device
    bool quiet;   // the shim's lines go to a file, and not to the workload's stderr
} ExecRequest;

// Runs it on the guest, which is opened here. *status is the workload's.
bool exec_run(Machines *machines, const ExecRequest *request, int *status, Error *err);
