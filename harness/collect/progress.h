// Estimates how long the rest of a run will take, from the times of the processes that have run so far.
#pragma once

#include "bundle/record.h"

// Shows the step that is about to begin, with the time that is left of the whole run.
PRINTF(2, 3) void show_step(const Record *record, const char *format, ...);
