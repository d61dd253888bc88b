// The end of `run`: what is printed, written for CI and sent, and the exit code.
#pragma once

#include "base/arena.h"
#include "collect/batch.h"
#include "commands/options.h"
#include "compare/summary.h"

// Returns as a command does. `nights` are those that the history had before, if there is one.
int report_batch(const Options *options, const Machines *machines, Batch batch, Summaries nights, Error *err);
