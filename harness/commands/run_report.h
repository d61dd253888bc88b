// The last stage of `run`: prints the report, writes the files for CI, notifies, and chooses the exit code.
#pragma once

#include "base/arena.h"
#include "collect/batch.h"
#include "commands/options.h"
#include "compare/summary.h"

// Returns the exit code, or COMMAND_FAILED with the cause in `err`. `nights` holds the history's nights from
// before this batch, and is empty if there is no history.
int report_batch(const Options *options, const Machines *machines, Batch batch, Summaries nights, Error *err);
