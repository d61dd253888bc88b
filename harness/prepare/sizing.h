// Choosing a new VM's size, and advising on the size of one that exists. Results belong to the arena.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// Of the plan's model and other files, in bytes.
double sizing_of_models(const Setup *setup);
// Makes the guest's VM, sized for this Mac and this plan, if there is none of its name.
bool sizing_create_guest(const Setup *setup, Machines *machines, Error *err);
// Whether the host can't hold its own copy of the model beside the guest, and the VM is ours to stop
// meanwhile.
bool sizing_puts_host_apart(const Setup *setup, const Machines *machines);
// Of a guest that is open, or of the one that --create would make.
void sizing_inspect(Preflight *p, const Setup *setup, const Machines *machines);
// What to do when the host was short of memory.
const char *sizing_relieve_host(const Setup *setup, const Machines *machines);
