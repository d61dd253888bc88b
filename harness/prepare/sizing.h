// Choosing a new VM's size, and advising on the size of one that exists. Results belong to the arena.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Of the plan's model and other files, in bytes.
double sizing_of_models(const Setup *setup);
// Makes the guest's VM, sized for this Mac and this plan, if there is none of its name.
bool sizing_create_guest(const Setup *setup, Machines *machines, Error *err);
// The host's size may be unknown.
void sizing_inspect(Preflight *p, const Setup *setup, const RunMachine *guest, const Machine *host);
// What to do when the host was short of memory.
const char *sizing_relieve_host(const Setup *setup, const Machines *machines);
