// The parts of the preflight that every kind of build uses.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Looks for what would keep a program from running on `machine`, or from taking the shim there. `holder` is
// the machine on which the file lies now.
bool inspect_program(Preflight *p, const Target *holder, const RunMachine *machine, const char *path,
                     Error *err);
// The command that fetches a model or build of the lock. It belongs to the setup's arena.
const char *fetch_command(const Setup *setup, const char *name);
