// Whether the server computes the host's probabilities at the far end of its context.
#pragma once

#include "judge/judgement.h"

// The context that the plan's deepest workload needs; 0 if the logits reach as far as every workload.
int context_for_workloads(const Plan *plan);
// Whether the process tried a default context, which proved too large for its machine.
bool context_did_not_fit(const Judgement *j, const Observed *seen);
// Sets the judgement's filled_context and owed_contexts.
void context_check(Judgement *j, CheckResult *c);
// Whether that check reached as deep as the workload, with the workload's own settings.
bool context_covers(const Judgement *j, const Workload *workload);
// The context to try if memory is too short for that one; 0 after the last.
int context_next_lower(const Judgement *j, int context);
