// Finding, starting and stopping a VM through its manager. Results belong to the arena.
#pragma once

#include "remote/manager.h"
#include "store/cache.h"

// The manager that `spec` starts with, or NULL.
const VmManager *vm_manager_for(const char *spec);
// The VMs of every manager that is installed, each as a target such as lume:NAME.
Strings vm_list(Arena *a);
// Asks the manager, and notes its version and the VM's image. Fails for a VM that can't be used.
bool vm_inspect(Arena *a, Vm *vm, VmState *state, Error *err);
// The first manager that is installed, or else Tart.
const VmManager *vm_usual_manager(Arena *a);
bool vm_manager_is_installed(Arena *a, const VmManager *manager);
// As a user would type it.
const char *vm_start_command(Arena *a, const Vm *vm);
// The cache's file about this VM that has that suffix.
const char *vm_note(Arena *a, const Cache *cache, const Vm *vm, const char *suffix);
// Takes a lease on the VM, and starts it if it is stopped. Then *log is the file that gets the manager's
// output.
bool vm_join(Arena *a, const Cache *cache, Vm *vm, VmState *state, const char **log, Error *err);
// Whether some metalproof started the VM, and we are its only user.
bool vm_is_ours_alone(Arena *a, const Vm *vm);
// Ends the lease. True if some metalproof started the VM, and this was its last user.
bool vm_is_ours_to_stop(Arena *a, Vm *vm);
// Follows that, and stops the VM if told to.
void vm_leave(Vm *vm, bool stops);
