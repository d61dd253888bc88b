// The programs that an engine runs: what it needs, and where a machine has them. Strings are borrowed.
#pragma once

#include "base/text.h"

// What a build is made of, which decides how it is found, copied and hashed.
typedef enum {
    BUILD_LLAMA_CPP, // programs beside their llama and ggml libraries
    BUILD_DRIVER,    // a script of ours, and the Python that runs it
    BUILD_PROGRAM,   // one executable that each machine already has
    BUILD_INSTALLED, // the same, with its kernels under lib/NAME and a version that it tells
} BuildKind;

typedef struct {
    BuildKind kind;
    const char *program;          // a file name in the build, a compiled-in path, or a command
    const char *scorer;           // the build's program that checks correctness, or NULL
    bool has_help;                // both programs say with -h which flags they take
    bool is_in_lock;              // the lock's executable hash is this program's
    bool needs_whole_model;       // it can't load a split GGUF
    const char *version_variable; // NAME=VALUE under which an installed program tells its own version
    bool travels;                 // a program at a path on this machine is copied to a machine that lacks it
    const char
        *script; // a compiled-in sh script that starts the program, and alone gives it the injection; or NULL
} BuildSpec;

// Where things are on the machine that runs an arm.
typedef struct {
    const char *folder, *program;
    const char *interpreter, *scorer, *script; // NULL where there is none
    const char *help, *scorer_help;            // NULL when unknown
    const char *version;                       // that an installed program told; or NULL
    bool on_macos;
    int threads; // for a plan that names no count, where the machines would choose different ones; or 0
    Pairs files; // "model", and the plan's other files
} StagedBuild;
