// Fitting tonight's runs into a history, before they are measured. Returned values belong to the arena.
#pragma once

#include "collect/batch.h"
#include "compare/summary.h"

// Assigns each run to a series. If a different series already uses the name of the run's plan, the first
// digits of the run's request id are appended to that name.
void history_name_runs(Arena *a, Summaries nights, Batch batch);
// Fills in record->position for a new night: the time of the latest night before it, and whether damaged
// nights have left it without a baseline.
void history_set_position(Arena *a, Summaries nights, Record *record);
