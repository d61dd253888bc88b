// The one preflight of `run`, `--dry-run` and `doctor`. It changes nothing, and goes on past each miss.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "judge/judgement.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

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
    const char *subject, *detail;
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
void advise(Preflight *p, Severity severity, const char *subject, const char *fix, const char *format, ...);
void advise_of_error(Preflight *p, const char *subject, const Error *err);
// Prints the warnings that are new since the last call, and fails at a blocker.
bool fail_on_blocker(Preflight *p, Error *err);

// Looks at the plan, its files and builds, and the machines that are open.
void preflight(Preflight *p, const Setup *setup, const Machines *machines);
// Adds what the probes show, from a judgement of the record that holds them.
void preflight_probes(Preflight *p, const Judgement *j, Describe *describe);
