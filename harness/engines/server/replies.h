// Parses a server's replies in one trial into an Output, whose contents belong to the arena.
#pragma once

#include "engine/output.h"
#include "plan/plan.h"

void server_read_replies(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
