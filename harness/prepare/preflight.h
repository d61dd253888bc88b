// The preflight that `run`, `--dry-run` and `doctor` share. It changes nothing, and goes on after each
// problem that it finds.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Looks at the plan, its files and builds, and the machines that are open.
void preflight(Preflight *p, const Setup *setup, const Machines *machines);
