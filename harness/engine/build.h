// A BuildSpec says which programs an engine needs, and a StagedBuild says where they are on one machine.
// Strings are borrowed.
#pragma once

#include "base/text.h"

typedef struct {
    // The hooks that find, copy and hash the build (prepare/build.h). NULL means that the build is a single
    // executable that is already on each machine.
    const struct BuildKind *kind;
    // The program's name in the build, in PATH, or among our compiled-in files.
    const char *program;
    const char *scorer; // the build's program that saves logits, or NULL
    bool has_releases;  // --build can name a release, which is then downloaded
    bool has_help;      // the program and the scorer list their flags when given -h
    bool is_in_lock;    // the executable's hash in the lock is the hash of `program`
} BuildSpec;

// Where things are on the machine that runs an arm.
typedef struct {
    const char *folder, *program;
    const char *interpreter, *scorer; // NULL where there is none
    // A script of ours that starts the program and passes it the variable that loads the shim; or NULL.
    const char *script;
    const char *help, *scorer_help; // what the program and the scorer print for -h; NULL when unknown
    const char *version;            // the version that an installed program reported, or NULL
    bool on_macos;
    // The thread count to pass when the plan names none and the machines would choose different counts; or 0.
    int threads;
    Pairs files; // the paths of "model" and of the plan's other files
} StagedBuild;
