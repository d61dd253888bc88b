// Whether the server computes the host's probabilities at the far end of its context.
#pragma once

#include "judge/judgement.h"

// Sets the judgement's filled_context and owed_contexts.
void context_check(Judgement *j, CheckResult *c);
