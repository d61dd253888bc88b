// Child processes. A Command says what to start, and a Child is a process that has been started.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

// The most bytes that are kept of a child's stdout. The same limit applies separately to its stderr.
#define OUTPUT_LIMIT ((size_t)2 << 20)

// Strings are borrowed, and only needed until child_start returns.
typedef struct {
    Strings argv;           // argv[0] is searched in PATH; no shell is involved
    Strings env;            // NAME=VALUE sets a variable, NAME alone removes it
    const char *input_file; // the file that becomes stdin; /dev/null is used if no field gives another
    bool input_pipe;        // stdin is Child.input, and stays open until child_close_input
    bool inherit_streams;   // the child shares our stdin and stdout
    bool inherit_stderr;
    const char *output_file; // stdout goes here instead of being collected
    const char *log_file;    // stdout and stderr go here, so that the child can outlive us
    bool foreground;         // the child stays in our process group, so it can prompt and gets Ctrl-C
    bool despite_signal;     // the command is clean-up, so child_run finishes it even after a stop signal
    double timeout;          // seconds that child_run allows; 0 for no limit
} Command;

// Owns its process and descriptors from child_start until it is `done` or child_kill is called.
typedef struct {
    pid_t pid;
    int input, streams[2];
    Buffer out, err;
    bool own_group, exited, done;
    bool timed_out, overflowed;
    int exit; // 128 + N after signal N
    int signal;
    double exited_at;
    long idle_polls;
} Child;

bool child_start(Arena *a, const Command *command, Child *child, Error *err);
// Waits up to `seconds` for any of the children to print or exit. Then reads the output that is ready, and
// reaps the children that have exited.
void children_poll(Child *const *children, size_t count, double seconds);
// True if the child is done within `seconds`.
bool child_wait(Child *child, double seconds);
void child_close_input(Child *child);
// Kills the child's process group and reaps it. Harmless on a zeroed or finished Child.
void child_kill(Child *child);
// Runs the command to its end, with `input` (or NULL) on stdin. A non-zero exit status is not an error here,
// so the caller must check it.
bool child_run(Arena *a, const Command *command, const char *input, Child *child, Error *err);
