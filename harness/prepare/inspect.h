// The parts of the preflight that every kind of build uses.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Looks for anything that would keep a program from running on `machine`, or from loading the shim there.
// `holder` is the machine that has the file at present.
bool inspect_program(Preflight *p, const Target *holder, const RunMachine *machine, const char *path,
                     Error *err);
// Returns the `metalproof models fetch` command for a model or build in the lock. The text belongs to the
// setup's arena.
const char *fetch_command(const Setup *setup, const char *name);
