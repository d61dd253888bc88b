// The signals that ask us to stop.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Installs the handler. If SIGHUP is already ignored, as under nohup, it stays ignored for us and our
// children.
void catch_signal(int number, void (*handler)(int));
// After this call, SIGINT, SIGTERM and SIGHUP no longer kill the process. They are recorded for keep_going.
void catch_stop_signals(void);
// Returns true until a stop signal arrives. After signal N, it fails with the status 128 + N.
bool keep_going(Error *err);
bool pause_for(double seconds, Error *err);
// For a forked child. Starts a thread that sends this process SIGTERM once `parent` is gone, since a parent
// that is killed outright can't stop its children.
void stop_when_orphaned(pid_t parent);
