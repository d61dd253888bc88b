// The log-probabilities behind a server's replies. Where two replies differ, they show whether rounding
// explains it.
#pragma once

#include "judge/output_check.h"

extern const OutputCheck output_logprobs;

// Returns the logprobs that the arm gave for the request. If it has not been asked yet, this returns NULL,
// and adds a pending step that asks for the first `tokens` tokens.
const Logprobs *logprobs_of(Judgement *j, Role role, const char *request, int tokens);
