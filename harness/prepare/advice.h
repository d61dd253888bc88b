// The advice from the preflight, which looks for problems before a run starts. `doctor` prints all of it, and
// `run` prints only the warnings and worse. Everything belongs to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef enum {
    FINE,
    PENDING, // something is missing, but a run will provide it
    WARNING,
    SHIM_FAULT, // the shim won't work, but a run goes on, since its job is to record that
    BLOCKER,
} Severity;

typedef struct {
    Severity severity;
    int status; // the exit code of the run, if this advice blocks it
    const char *label, *detail;
    const char *fix; // or NULL
} Advice;

// Start with `Preflight p = {.arena = a}`.
typedef struct {
    Arena *arena;
    bool thorough; // also hash models and start programs, which a run would do later anyway
    LIST(Advice) advice;
    size_t shown;
    Pairs raw; // the raw output that the advice is based on, as pairs of title and text
} Preflight;

PRINTF(5, 6)
void advise(Preflight *p, Severity severity, const char *label, const char *fix, const char *format, ...);
void advise_of_error(Preflight *p, const char *label, const Error *err);
// Prints the warnings that are new since the last call, and fails at a blocker.
bool fail_on_blocker(Preflight *p, Error *err);
