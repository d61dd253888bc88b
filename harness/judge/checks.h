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
    bool guards_experiment; // when it fails, nothing else can be blamed on the shim
    void (*run)(Judgement *j, CheckResult *result);
};

// In the order of reports.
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

// Each is in the file of its check.
extern Prover prove_ending, prove_layers, prove_device, prove_graph, prove_shim, prove_family;
