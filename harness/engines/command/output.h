// Parses what a command printed and wrote into an Output, whose contents belong to the arena.
#pragma once

#include "engine/output.h"
#include "plan/plan.h"

enum { MAX_WRITTEN_FILES = 1000 };

extern const char *const figure_source_names[FROM_WALL_TIME + 1];

void command_read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
