// The parsed command line, and one function for each command. A command prints its result on stdout and
// returns the exit code. If it could not do its job, it returns COMMAND_FAILED and leaves the cause in `err`.
#pragma once

#include "prepare/request.h"
#include "verify/bundle.h"

enum { COMMAND_FAILED = -1 };

// Strings are borrowed, and NULL or zero when not given. cli/tables.c has a row for each field.
typedef struct Options {
    Strings arguments;
    Strings command; // what follows "--", for a command that runs one
    Request request;
    const Bundle *bundle;    // the bundle to run again or to serve
    const char *bundle_path; // as the user gave it; absolute in a resumed run
    const char *folder;      // the folder of bundles, if `serve` was given one instead of a bundle
    // The options for that folder's next older certificate, to fall back on; or NULL.
    const struct Options *older;
    const char *resume, *signers, *format, *against, *accept, *key, *into, *save, *at;
    Strings files[CORE_ARM_COUNT]; // to import, by arm
    double margin;                 // in percent; negative when not given
    int port, guest_port;
    int max_age; // in days
    const char *cwd;
    bool json, verbose, dry_run, check, require, quiet, commit, force, launchd, job;
} Options;

typedef int CommandFunction(Arena *a, const Options *options, Error *err);

// command_NAME is defined in commands/NAME.c.
extern CommandFunction command_run, command_verify, command_show, command_import, command_compare,
    command_history, command_pack, command_submit, command_index, command_models, command_doctor,
    command_exec, command_schedule, command_serve;
// Like command_serve, and sets *holds if the bundle's files and machines proved to be unchanged.
int serve_bundle(Arena *a, const Options *options, bool *holds, Error *err);
// Chooses the port on this machine for `serve`, and fails if it is taken.
bool serve_check_port(const Options *options, int *port, Error *err);
