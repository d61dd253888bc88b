// Making a VM from its manager's image, and sizing it. Returned values belong to the arena.
#pragma once

#include "remote/vm.h"

typedef struct {
    double cores, gib;
} VmSize;

// The command that resizes the VM, as a user would type it.
const char *vm_resize_command(Arena *a, const Vm *vm, VmSize size);
// Whether an earlier vm_create began this VM, and did not get to size it.
bool vm_is_half_made(Arena *a, const Cache *cache, const Vm *vm);
// Whether vm_create has work to do. It never has for an existing VM that someone else made.
bool vm_needs_creating(Arena *a, const Cache *cache, Vm *vm);
// Downloads the image, makes the VM and sizes it. If an earlier call was interrupted, this continues its
// work.
bool vm_create(Arena *a, const Cache *cache, Vm *vm, VmSize size, Error *err);
// The image's own password, for a VM that vm_create made; or NULL.
const char *vm_known_password(Arena *a, const Cache *cache, const Vm *vm);
