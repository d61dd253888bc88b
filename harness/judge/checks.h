// The checks. Each is a row here and a file, check_NAME.c, that defines it. A check passes only by
// saying so, and only if every process has proven its facts of that check.
#pragma once

#include "judge/judgement.h"

struct Check {
    const char *id;
    const char *remedy;     // what usually mends a failure, as an instruction to the reader
    int rank;               // of the checks that fail, the one of lowest rank explains the others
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
