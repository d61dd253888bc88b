// Finding, starting and stopping a VM through its manager. Returned values belong to the arena.
#pragma once

#include "remote/manager.h"
#include "store/cache.h"

// The manager that `spec` starts with, or NULL.
const VmManager *vm_manager_for(const char *spec);
// The VMs of every manager that is installed, each as a target such as lume:NAME.
Strings vm_list(Arena *a);
// Gets the VM's state from its manager, and records the manager's version and the VM's image. Fails for a VM
// that can't be used.
bool vm_inspect(Arena *a, Vm *vm, VmState *state, Error *err);
// The first manager that is installed, or else Tart.
const VmManager *vm_usual_manager(Arena *a);
bool vm_manager_is_installed(Arena *a, const VmManager *manager);
// The command that starts the VM, as a user would type it.
const char *vm_start_command(Arena *a, const Vm *vm);
// Returns the path of one of the cache's files about this VM, such as its "log" or its "created" marker.
const char *vm_marker(Arena *a, const Cache *cache, const Vm *vm, const char *suffix);
// Takes a lease on the VM, and starts it if it is stopped. If this call starts it, *log is set to the file
// that gets the manager's output.
bool vm_join(Arena *a, const Cache *cache, Vm *vm, VmState *state, const char **log, Error *err);
// Whether any metalproof process started the VM, and we are its only user.
bool vm_is_ours_alone(Arena *a, const Vm *vm);
// Ends our lease. Returns true if any metalproof process started the VM and we were its last user.
bool vm_is_ours_to_stop(Arena *a, Vm *vm);
// Call this after vm_is_ours_to_stop. It stops the VM if `stops` is set, and then lets others take leases
// again.
void vm_leave(Vm *vm, bool stops);
