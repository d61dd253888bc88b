// The one preflight of `run`, `--dry-run` and `doctor`. It changes nothing, and goes on past each miss.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Looks at the plan, its files and builds, and the machines that are open.
void preflight(Preflight *p, const Setup *setup, const Machines *machines);
