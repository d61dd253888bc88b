// Standing between a workload and the terminal, only to see its stderr and to pass signals on.
#pragma once

#include "prepare/machines.h"

// Set the first four fields, which are borrowed, and zero the rest. It owns its processes from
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

bool relay_start(Relay *r, Strings env, Strings argv, Error *err);
// Passes on what has come, for a fraction of a second. Call it until the workload is done.
bool relay_step(Relay *r, Error *err);
// Ends whatever is left. Fails if the workload's status is only that of a lost connection.
bool relay_finish(Relay *r, Error *err);
