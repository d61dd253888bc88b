// A relay runs a workload as if it were attached to the terminal. It stands in between only to watch the
// workload's stderr and to forward signals.
#pragma once

#include "prepare/machines.h"

// Set the first four fields, which are borrowed, and zero the rest. A relay owns its processes from
// relay_start to relay_finish.
typedef struct {
    Arena *arena;
    RunMachine *machine;
    // Gets the workload's stderr as it passes. With NULL, a local workload has our own stderr.
    void (*on_stderr)(void *listener, const char *text, size_t size);
    void *listener;
    Child workload, signal_relay; // the second passes signals to a remote workload
    bool past_banner[2];
} Relay;

bool relay_start(Relay *r, const char *folder, Strings env, Strings argv, Error *err);
// Forwards any output and signals that arrive within a fraction of a second. Call it until the workload is
// done.
bool relay_step(Relay *r, Error *err);
// Kills whatever is still running. Fails if the connection was lost, since the exit status is then ssh's and
// not the workload's.
bool relay_finish(Relay *r, Error *err);
