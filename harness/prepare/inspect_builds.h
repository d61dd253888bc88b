// The preflight's look at the programs that the arms would run.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// A machine that is not open is not contacted.
void inspect_builds(Preflight *p, const Setup *setup, const Machines *machines);
// The command that fetches a model or build of the lock. It belongs to the setup's arena.
const char *fetch_command(const Setup *setup, const char *name);
