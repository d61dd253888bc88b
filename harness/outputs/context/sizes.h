// Which contexts a run must try, and which it may give up for lack of memory.
#pragma once

#include "judge/judgement.h"

// The share of a context that the prompt and the room for the reply must fill.
#define LEAST_FILLED 0.9

// The size of context that must be checked, however short memory is; 0 if the check may be given up.
int context_required(const Judgement *j);
// The context that the plan's longest workload needs; 0 if the saved logits already cover every workload.
int context_for_workloads(const Plan *plan);
// Whether the process tried a default context, which proved too large for its machine.
bool context_did_not_fit(const Judgement *j, const ParsedProcess *seen);
// Returns the next smaller context to try when `context` does not fit in memory, or 0 if no smaller one is
// allowed.
int context_next_lower(const Judgement *j, int context);
