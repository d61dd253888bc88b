// Fitting tonight's runs into a history, before they are measured. Results belong to the arena.
#pragma once

#include "collect/batch.h"
#include "compare/summary.h"

// Assigns each run to a series. If a different series already uses the name of the run's plan, the first
// digits of the run's request id are appended to that name.
void history_name_runs(Arena *a, Summaries nights, Batch batch);
// Stores the history's present state in a new night's record; see HistoryPosition.
void history_set_position(Arena *a, Summaries nights, Record *record);
