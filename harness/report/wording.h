// Every word that is said of a finding, a verdict or an outcome. Sentences belong to the arena.
#pragma once

#include "compare/summary.h"

extern const char *const verdict_names[VERDICT_COUNT], *const status_names[], *const outcome_names[];

// NULL for a NULL finding.
Describe describe;
// Each once, in order.
Strings describe_all(Arena *a, Findings findings);
// What a certificate covers, or else why there is none.
const char *verdict_sentence(const Judgement *j);
// Such as "identical to the host"; NULL when the output is unproven.
const char *match_words(OutputMatch match);
// Its verdict, or that it is damaged or failed.
const char *verdict_word(const Summary *summary);
