// A target is a machine on which commands run: this one, or one behind a shared ssh connection. Both run the
// same compiled-in sh scripts. Arguments reach a script unchanged, and no shell splits or expands them.
#pragma once

#include "remote/manager.h"

// Strings belong to the arena given to target_parse. Between target_open and target_close (see
// connect.h) the target owns its connection, and a lease on its VM.
typedef struct {
    Arena *arena;
    const char *spec;
    bool local;
    bool dry; // in a dry run, nothing is run on the target, and every step is taken to have worked
    const char *user, *address, *port;
    const char *password;
    const char *usual_password; // the image's public password, tried before asking and never redacted
    const char *socket;
    Child master;
    Vm vm; // its manager is NULL unless the spec names a VM
} Target;

// The local target. It can be used without target_open.
extern const Target this_machine;

// What a script printed, without any banner of the login shell.
typedef struct {
    int exit;
    const char *out, *err;
} Reply;

bool target_parse(Arena *a, const char *spec, Target *target, Error *err);

// Returns the command that runs the compiled-in `script` on the target.
Command target_command(Arena *a, const Target *target, const char *script, Strings args);
// Fills in the reply from a child that has ended. Fails if the script did not run to its end, because the
// connection was lost or the script hung.
bool target_reply(Arena *a, const Target *target, const Child *child, Reply *reply, Error *err);
// Runs a script that is expected to succeed. `input_file` may be NULL.
bool target_run(Arena *a, const Target *target, const char *script, Strings args, const char *input_file,
                Reply *reply, Error *err);
// Runs a script for clean-up. It runs even after a stop signal, has a short timeout, and ignores any failure.
void target_tidy(const Target *target, const char *script, Strings args);
// Skips the login shell's banner. Returns what follows the marker line that every script prints first, or
// NULL if that line is not there. *pid gets the script's process id.
const char *after_banner(const char *text, int *pid);
