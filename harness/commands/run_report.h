// The end of `run`: what is printed, written for CI and sent, and the exit code.
#pragma once

#include "base/arena.h"
#include "collect/batch.h"
#include "commands/options.h"
#include "compare/summary.h"

// Returns the exit code, or COMMAND_FAILED with the cause in `err`. `nights` are those that the history had
// before this batch, and are empty if there is no history.
int report_batch(const Options *options, const Machines *machines, Batch batch, Summaries nights, Error *err);
