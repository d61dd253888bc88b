// What a preflight has to say. `doctor` prints all of it, and `run` only what matters. Everything
// belongs to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef enum {
    FINE,
    PENDING, // not there yet, but a run sees to it
    WARNING,
    SHIM_FAULT, // a run goes on, since its job is to record that
    BLOCKER,
} Severity;

typedef struct {
    Severity severity;
    int status; // the exit code of a run that it blocks
    const char *label, *detail;
    const char *fix; // or NULL
} Advice;

// Start with `Preflight p = {.arena = a}`.
typedef struct {
    Arena *arena;
    bool thorough; // also does what a run would go on to do itself: hash models and start programs
    LIST(Advice) advice;
    size_t shown;
    Pairs raw; // what it was all read from, by title
} Preflight;

PRINTF(5, 6)
void advise(Preflight *p, Severity severity, const char *label, const char *fix, const char *format, ...);
void advise_of_error(Preflight *p, const char *label, const Error *err);
// Prints the warnings that are new since the last call, and fails at a blocker.
bool fail_on_blocker(Preflight *p, Error *err);
