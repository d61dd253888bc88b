// A program under supervision on a target. It runs in a scrubbed environment and an empty folder,
// and dies with everything it started once our end of its pipe closes, for whatever reason.
#pragma once

#include "remote/target.h"

// Why we ended a process before it ended by itself.
typedef enum { NOT_STOPPED, STOPPED_FOR_TIME, STOPPED_FOR_OUTPUT, CONNECTION_LOST } StopReason;

// Strings are borrowed.
typedef struct {
    const char *scratch; // the target's scratch folder
    // `root` holds the program's fresh work folder and TMPDIR. `home` is its HOME, unless it keeps the real
    // one. `input` is the file for its stdin. Each may be NULL.
    const char *root, *home, *input;
    // A tag that is used to find and kill child processes that detach, or NULL. It is the same in every arm.
    const char *mark;
    // The program inherits no variables, and gets only the basic ones that supervise.sh sets.
    bool base_environment;
    Strings env, argv;
    double timeout; // INFINITY for none
} SupervisedSpec;

// Owns its child from supervised_start to supervised_finish. Text belongs to the arena given to
// supervised_start.
typedef struct {
    const Target *target;
    Child child;
    const char *token;
    size_t scanned;
    double began, ended, deadline;
    int pid; // the process id of supervise.sh on the target, once it is known

    int exit; // -1 when it was stopped
    StopReason stopped;
    const char *out, *err;
    Bytes raw_out; // `out` before its line ends and NULs were changed
    double cpu_seconds;
} Supervised;

bool supervised_start(Arena *a, const Target *target, const SupervisedSpec *spec, Supervised *process,
                      Error *err);
// Call after each poll of process->child. False once the process has ended or must be stopped.
bool supervised_running(Supervised *process);
// Removes and returns what the process has printed on stderr since the last call. This lets a server log more
// than OUTPUT_LIMIT.
Bytes supervised_take_log(Arena *a, Supervised *process);
// Ends the process if it still runs. Fails if there is no result, because the connection was lost or a stop
// signal came.
bool supervised_finish(Arena *a, Supervised *process, Error *err);
bool supervised_run(Arena *a, const Target *target, const SupervisedSpec *spec, Supervised *process,
                    Error *err);
