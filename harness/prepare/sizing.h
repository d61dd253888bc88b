// Choosing a new VM's size, and advising on the size of one that exists. Returned values belong to the arena.
#pragma once

#include "prepare/advice.h"
#include "prepare/machines.h"
#include "prepare/setup.h"

// The total size of the plan's model and other files, in bytes.
double sizing_of_models(const Setup *setup);
// With --create, makes the guest's VM if it does not exist, and sizes it for this Mac and this plan.
bool sizing_create_guest(const Setup *setup, Machines *machines, Error *err);
// Whether to run the host's arm apart from the guest's, with the VM stopped. That is done when the host has
// no memory for its own copy of the model beside the guest, and the VM is ours to stop.
bool sizing_puts_host_apart(const Setup *setup, const Machines *machines);
// Adds advice on the size of the guest, whether it is open or is yet to be made by --create.
void sizing_inspect(Preflight *p, const Setup *setup, const Machines *machines);
// Returns advice on how to free memory on the host, for a run in which the host ran short.
const char *sizing_relieve_host(const Setup *setup, const Machines *machines);
