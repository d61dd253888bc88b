// The end of `run`: what is printed, written for CI and sent, and the exit code.
#pragma once

#include "collect/batch.h"
#include "commands/options.h"

// Returns as a command does.
int report_batch(Arena *a, const Options *options, const Machines *machines, Batch batch, Error *err);
