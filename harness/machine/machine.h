// A machine's description: its system and its hardware. An unknown value is NULL or NAN, never zero. Strings
// belong to the arena.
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
    double up_seconds; // its uptime when it was described; this is not kept in a bundle
    double priority;   // the scheduling priority of our processes: 31, unless launchd throttles them
} Machine;

// launchd holds a job that is not Interactive at this priority or below.
#define THROTTLED_PRIORITY 20
// The least memory that a host needs for itself, in addition to its guest's.
#define LEAST_HOST_GIB 4
// Tart refuses a smaller macOS guest.
#define LEAST_GUEST_GIB 4
// The least memory that a guest needs for macOS, in addition to its work's.
#define LEAST_SPARE_GIB 2

Machine machine_unknown(const char *name);
Machine machine_read(JsonReader *r, const Json *object);
void machine_put(Json *parent, const Machine *machine);
// The chip's name without the " (Virtual)" that a guest adds, so that it is the same as on the host.
const char *bare_chip(Arena *a, const char *chip);
// Returns text such as "macOS 26.5.2 (25F84)", or NULL if `machine` is NULL or its OS version is unknown.
const char *machine_system(Arena *a, const Machine *machine);
// Returns text such as "8 cores, 16 GiB", or NULL if `machine` is NULL or its number of cores is unknown.
const char *machine_size(Arena *a, const Machine *machine);
