// The programs that an engine runs: what it needs, and where a machine has them. Strings are borrowed.
#pragma once

#include "base/text.h"

typedef struct {
    // How the build is found, copied and hashed; see prepare/build.h. NULL is for one executable that each
    // machine has already.
    const struct BuildKind *kind;
    const char *program; // its name in the build, in PATH, or among our compiled-in files
    const char *scorer;  // the build's program that saves logits, or NULL
    bool has_releases;   // --build can name one, and fetch it
    bool has_help;       // both programs say with -h which flags they take
    bool is_in_lock;     // the lock's hash of the executable is this program's
} BuildSpec;

// Where things are on the machine that runs an arm.
typedef struct {
    const char *folder, *program;
    const char *interpreter, *scorer; // NULL where there is none
    const char *script; // a script of ours that starts the program, and hands it the injection; or NULL
    const char *help, *scorer_help; // NULL when unknown
    const char *version;            // that an installed program told; or NULL
    bool on_macos;
    int threads; // for a plan that names no count, where the machines would choose different ones; or 0
    Pairs files; // "model", and the plan's other files
} StagedBuild;
