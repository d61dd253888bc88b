// The preflight's look at the machines themselves.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Of those that are open.
void inspect_machines(Preflight *p, const Setup *setup, const Machines *machines);
