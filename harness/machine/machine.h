// What a machine is. Anything not known is NULL or NAN, never zero. Strings belong to the arena.
#pragma once

#include "base/json_read.h"

typedef struct {
    const char *name;
    const char *os, *os_version, *os_build;
    const char *chip, *hardware, *core_tiers;
    const char *sip;        // "enabled", "disabled" or "custom"
    const char *preference; // ForceUnrestrictedDeviceFeatureLevel: "set" or "unset"
    const char *console;    // "logged in" or "login window"
    const char *manager, *manager_version, *image;
    double cores, gpu_cores, memory_bytes;
    double is_vm;
    double up_seconds; // when it was described; this is not kept in a bundle
    double priority;   // of our processes; launchd's throttling lowers it from 31
} Machine;

// launchd holds a job that is not Interactive at this priority or below.
#define THROTTLED_PRIORITY 20
// What a host needs for itself, beside its guest.
#define LEAST_HOST_GIB 4

Machine machine_unknown(const char *name);
Machine machine_read(JsonReader *r, const Json *object);
void machine_put(Json *parent, const Machine *machine);
// The chip's name, the same in a guest as on its host.
const char *bare_chip(Arena *a, const char *chip);
// Such as "macOS 26.5.2 (25F84)"; NULL for a NULL or unknown machine.
const char *machine_system(Arena *a, const Machine *machine);
// Such as "8 cores, 16 GiB"; NULL likewise.
const char *machine_size(Arena *a, const Machine *machine);
