// Reads llama-bench's JSON into an Output, whose contents belong to the arena.
#pragma once

#include "engine/output.h"
#include "plan/plan.h"

void llama_read_rows(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
bool llama_recognises(const char *json);
