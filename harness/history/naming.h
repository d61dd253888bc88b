// Fitting tonight's runs into a history, before they are measured. Results belong to the arena.
#pragma once

#include "collect/batch.h"
#include "compare/summary.h"

// Gives each run its series. If another series has the name of its plan, adds the start of the run's id to
// that.
void history_name_runs(Arena *a, Summaries nights, Batch batch);
// Notes in a new night's record what the history holds now.
void history_set_position(Arena *a, Summaries nights, Record *record);
