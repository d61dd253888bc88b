// A reading is one machine's memory, load and heat at one moment. A trial's readings are stored as one log,
// in which each starts with a line "== MACHINE OS PHASE SECONDS".
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

// When a reading was taken, relative to its trial. The readings of the wait for calm are PHASE_CALM, except
// for the last, which is PHASE_BEFORE.
typedef enum { PHASE_CALM, PHASE_BEFORE, PHASE_DURING, PHASE_AFTER, PHASE_COUNT } Phase;
extern const char *const phase_names[PHASE_COUNT];

#define PRESSURE_NORMAL 1
// macOS's thermal pressure levels. Heavy is where it starts to slow the chip down.
#define HEAT_MODERATE 1
#define HEAT_HEAVY 2

typedef struct {
    const char *machine;
    MachineRole role;
    Phase phase;

    // Every field from here on is a double, and starts unknown.
    double seconds; // since the run began
    double free_bytes, free_percent, swap_used_bytes, compressor_bytes;
    double swapped_in_bytes, swapped_out_bytes, compressed_bytes; // since boot
    double pressure;                                              // 1 normal, 2 warning, 4 critical
    double cpu_cores;                                             // the total CPU load, in cores
    double other_cpu_cores;                                       // load that is neither ours nor our guest's
    double vms;
    double gpu_percent, gpu_drawing_percent, gpu_memory_bytes;
    double heat, throttled, on_battery, low_power;
    // Totals since the trial began: its GPU time, the number of readings, and the number of those that found
    // it using the GPU.
    double trial_gpu_seconds, trial_readings, trial_readings_on_gpu;
    // These are meaningful only when one reading's value is compared with another's.
    double busy_seconds, other_cpu_seconds, vm_cpu_seconds, other_vm_cpu_seconds, gpu_seconds, woke_at;
} Reading;
typedef LIST(Reading) Readings;

Reading reading_unknown(const char *machine);
// Whether the reading has every value that a Mac should report in its role, as guest or as host.
bool reading_is_whole(const Reading *reading);

void readings_add(Buffer *log, const char *machine, const char *os_name, Phase phase, double seconds,
                  const char *condensed);
// Parses a trial's log. `own_machine` is the machine that ran the trial, and `own_cpu_seconds` is the CPU
// time that the trial used there. The result belongs to the arena.
Readings readings_parse(Arena *a, const char *log, const char *own_machine, double own_cpu_seconds);

// Our scripts print each tool's output under a line "-- NAME". Returns a copy of the text under that line, in
// the arena, or NULL if there is no such line.
const char *section(Arena *a, const char *text, const char *name);
