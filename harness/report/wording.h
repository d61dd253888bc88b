// Turns findings, verdicts and outcomes into words. Sentences belong to the arena.
#pragma once

#include "compare/summary.h"

extern const char *const kernel_status_names[KERNEL_STATUS_COUNT];
extern const char *const verdict_names[VERDICT_COUNT], *const status_names[], *const outcome_names[],
                                                                                  *const effect_names[];

// Returns the finding's sentence, or NULL for a NULL finding.
Describe describe;
// The findings' sentences, in order and without duplicates.
Strings describe_all(Arena *a, Findings findings);
// For a certified run, says what effect the shim had and what the certificate covers. For any other, says why
// there is no certificate.
const char *verdict_sentence(const Judgement *j);
// Such as "identical to the host at up to 512 tokens of context"; NULL when the output is unproven.
const char *output_words(const Judgement *j);
// Such as "55 identical, 3 not run"; NULL if the run has no kernel tests.
const char *kernels_text(Arena *a, KernelCounts counts);
// Returns the name of the run's verdict, or "damaged" or "failed" for a run that has none.
const char *verdict_word(const Summary *summary);
// The verdict in a few words. A partial run whose shim works gets "works" instead, and rough speeds are
// mentioned, as in "works, rough speeds". It belongs to the arena.
const char *standing_words(Arena *a, const Summary *summary);
