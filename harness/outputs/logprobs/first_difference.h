// Decides whether rounding explains the first difference between two replies. It does if the two tokens there
// were almost equally likely, which is called a near tie. Findings belong to the arena.
#pragma once

#include "judge/judgement.h"

// How far two arms' log-probabilities of one token may be apart. The looser limit applies when kernel tests
// are there to catch smaller errors. docs/internals/measurements.md shows how far measured values lie from
// these limits.
#define MOST_DRIFT 0.35
#define MOST_DRIFT_WITH_KERNEL_TESTS 0.96

size_t shared_bytes(const char *one, const char *other);
// Returns NULL if the reply `got` first differs from the reference's at a near tie, and otherwise why
// rounding does not explain it. `others` is NULL, or the logprobs of the arm that gave `got`, which must then
// agree with the reference's up to that token. `expected` is the reply that the reference gave in its timed
// trial.
const Finding *why_not_rounding(Arena *a, const Logprobs *reference, const Logprobs *others,
                                const char *expected, const char *got, double most_drift);
// For two replies with the same text: the largest difference in log-probability, or NAN if there are none.
double logprobs_drift(const Logprobs *reference, const Logprobs *others);
// Returns NULL if logprobs_drift is small enough for rounding, or if the reference gave no probabilities.
// Otherwise returns why the two differ.
const Finding *why_logprobs_differ(Arena *a, const Logprobs *reference, const Logprobs *others,
                                   double most_drift);
// The reference is asked for logprobs in a separate run, and may reply differently there. This says whether
// that reply diverged from the two timed replies, `expected` and `got`, before they first differ from each
// other. Its logprobs then say nothing about that difference.
bool logprobs_stop_short(const Logprobs *reference, const char *expected, const char *got);
