// What a machine is, and how it is doing. Each OS has a script that prints sections of raw tool
// output, and a reader for them. Anything not known is NULL or NAN, never zero.
#pragma once

#include "base/json.h"

typedef struct {
    const char *name; // "guest", "host", or an extra arm's
    const char *os, *os_version, *os_build;
    const char *chip, *hardware, *core_tiers;
    const char *sip;        // "enabled", "disabled" or "custom"
    const char *preference; // ForceUnrestrictedDeviceFeatureLevel: "set" or "unset"
    const char *console;    // "logged in" or "login window"
    const char *manager, *manager_version, *image;
    double cores, gpu_cores, memory_bytes;
    double is_vm;
    double priority; // of our processes; launchd's throttling lowers it from 31
} Machine;

enum { PRESSURE_NORMAL = 1, THROTTLED_PRIORITY = 20 };

typedef struct {
    const char *machine;
    const char *phase; // "calm", "before", "during" or "after"
    double seconds;    // since the run began
    double free_bytes, free_percent, swap_used_bytes, compressor_bytes;
    double swapped_in_bytes, swapped_out_bytes; // since boot
    double pressure;                            // 1 normal, 2 warning, 4 critical
    double cpu_cores;                           // all load
    double other_cpu_cores;                     // load that is neither ours nor a VM's
    double vms, gpu_percent, gpu_memory_bytes;
    double throttled, on_battery, low_power;
    double busy_seconds, woke_at; // counters that only mean something as differences
} Reading;
typedef LIST(Reading) Readings;

typedef struct {
    const char *name; // as Machine.os has it
    const char *uname, *script;
    const char *library_suffix, *injection_variable;
    bool load_needs_two_readings;
    void (*describe)(Arena *a, const char *text, Machine *machine);
    // The script's output with what is private or bulky summed up. Processes descended from
    // `own_pid` or from the script are ours.
    const char *(*condense)(Arena *a, const char *text, int own_pid);
    void (*read)(const char *condensed, Reading *reading);
} Os;

extern const Os os_macos, os_linux;
// By name or by what uname prints; NULL for any other.
const Os *os_named(const char *name);

Machine machine_unknown(const char *name);
Machine machine_read(JsonReader *r, const Json *object);
void machine_put(Json *parent, const Machine *machine);
// The chip's name, the same in a guest as on its host.
const char *bare_chip(Arena *a, const char *chip);
// Such as "macOS 26.5.2 (25F84)"; NULL for a NULL or unknown machine.
const char *machine_system(Arena *a, const Machine *machine);
// Such as "8 cores, 16 GiB"; NULL likewise.
const char *machine_size(Arena *a, const Machine *machine);

// The text under the line "-- name", or NULL.
const char *section(Arena *a, const char *text, const char *name);
Reading reading_unknown(void);
// Adds one reading to a trial's log.
void readings_add(Buffer *log, const char *machine, const Os *os, const char *phase, double seconds,
                  const char *condensed);
// `own_machine` ran the trial, which took `own_cpu_seconds` there.
Readings readings_parse(Arena *a, const char *log, const char *own_machine, double own_cpu_seconds);
