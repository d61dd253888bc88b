// What a server replied in a trial, as an engine's Output. Results belong to the arena.
#pragma once

#include "engine/output.h"
#include "plan/plan.h"

void server_read_replies(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
