// The checks. Each is a row in CHECKS, and is defined in check_NAME.c. A check passes only if it explicitly
// reports a pass, and every process has shown the facts that the check requires (see process_facts.c).
#pragma once

#include "judge/judgement.h"

struct Check {
    const char *id;
    const char *remedy;     // what usually mends a failure, as an instruction to the reader
    int rank;               // if several checks fail, the lowest rank is given as the verdict's cause
    bool guards_speed;      // a plan that times nothing skips it
    bool needs_gpu;         // a rehearsal skips it
    bool guards_experiment; // if it fails, the experiment is unsound and the shim is not blamed
    void (*run)(Judgement *j, CheckResult *result);
};

// The checks, in the order in which reports list them.
#define CHECKS(ROW)                                                                                          \
    ROW(complete)                                                                                            \
    ROW(pins)                                                                                                \
    ROW(same_work)                                                                                           \
    ROW(gpu)                                                                                                 \
    ROW(shim)                                                                                                \
    ROW(capabilities)                                                                                        \
    ROW(correct)                                                                                             \
    ROW(memory)                                                                                              \
    ROW(quiet)                                                                                               \
    ROW(rounds)

#define DECLARE_CHECK(name) extern const Check check_##name;
CHECKS(DECLARE_CHECK)

// Each prover is defined in the file of the check that it belongs to.
extern Prover prove_ending, prove_layers, prove_device, prove_graph, prove_shim, prove_family;
