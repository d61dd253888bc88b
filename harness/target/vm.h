// Finding, starting and stopping a VM through its manager.
#pragma once

#include "target/target.h"

typedef struct {
    bool running;
    const char *address; // NULL until it has one worth trying
    const char *store;   // the name of Lume's storage location that holds it
} VmState;

struct VmManager {
    const char *name, *default_user;
    const char *usual_place; // where its installer puts it, which a scheduled job's PATH lacks
    const char *headless;    // the flag of `run`

    double memory_units_in_gib; // of `set --memory`
    const char *memory_suffix;
    bool (*state)(Arena *a, const Target *target, VmState *state, Error *err);
    const char *(*vms_folder)(Arena *a, const VmState *state); // NULL if it is not known
};

// The manager that `spec` starts with, or NULL.
const VmManager *vm_manager_for(const char *spec);
// Asks the manager, and notes its version and the VM's image in the target.
bool vm_inspect(Target *target, VmState *state, Error *err);
// Starts the VM if it is stopped, and waits until ssh works.
bool vm_connect(Target *target, const TargetOptions *options, Error *err);
void vm_stop(Target *target);
// Reads what `lume get --format json` printed.
bool lume_parse(Arena *a, const char *output, VmState *state);
