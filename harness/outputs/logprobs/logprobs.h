// The log-probabilities behind a server's replies. Where two replies differ, they show whether rounding
// explains it.
#pragma once

#include "judge/output_check.h"

extern const OutputCheck output_logprobs;

// What that arm gave for the request. If it has not been asked yet, this returns NULL, and the judgement
// gains a step that asks for the first `tokens` tokens.
const Logprobs *logprobs_of(Judgement *j, Role role, const char *request, int tokens);
