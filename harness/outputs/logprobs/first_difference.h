// Whether rounding explains why two replies part. Findings belong to the judgement.
#pragma once

#include "judge/judgement.h"

// How far two log-probabilities of one token may be apart. The second holds where a probe looks for smaller
// damage. docs/internals/measurements.md has the margins on either side.
#define MOST_DRIFT 0.35
#define MOST_DRIFT_WITH_KERNEL_TESTS 0.96

size_t shared_bytes(const char *one, const char *other);
// NULL if `got` leaves the reference's own reply at a near tie. With `others`, the logprobs of the arm that
// gave `got`, the probabilities must also agree until then. `expected` is what the reference gave when it was
// timed.
const Finding *why_not_rounding(Arena *a, const Logprobs *reference, const Logprobs *others,
                                const char *expected, const char *got, double most_drift);
// For two replies with the same text: the largest difference in log-probability, or NAN if there are none.
double logprobs_drift(const Logprobs *reference, const Logprobs *others);
// NULL if that difference is small enough for rounding, or if the server gives no probabilities at all.
const Finding *why_logprobs_differ(Arena *a, const Logprobs *reference, const Logprobs *others,
                                   double most_drift);
// Whether the reference, asked alone, left both timed replies before they parted. Its logprobs then say
// nothing of that place.
bool logprobs_stop_short(const Logprobs *reference, const char *expected, const char *got);
