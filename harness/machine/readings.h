// A trial's readings as one log. Each starts with a line "== MACHINE OS PHASE SECONDS".
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

// Of a trial. Readings of the wait for calm end with the one that is PHASE_BEFORE.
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
    double cpu_cores;                                             // all load
    double other_cpu_cores;                                       // load that is neither ours nor our guest's
    double vms;
    double gpu_percent, gpu_drawing_percent, gpu_memory_bytes;
    double heat, throttled, on_battery, low_power;
    // Since the trial began: its GPU time, the readings taken, and those that found the trial on the GPU.
    double trial_gpu_seconds, trial_readings, trial_readings_on_gpu;
    // These only mean something as differences.
    double busy_seconds, other_cpu_seconds, vm_cpu_seconds, other_vm_cpu_seconds, gpu_seconds, woke_at;
} Reading;
typedef LIST(Reading) Readings;

Reading reading_unknown(const char *machine);
// Whether it has all that a Mac in its role should give.
bool reading_is_whole(const Reading *reading);

void readings_add(Buffer *log, const char *machine, const char *os_name, Phase phase, double seconds,
                  const char *condensed);
// `own_machine` ran the trial, which took `own_cpu_seconds` there. The result belongs to the arena.
Readings readings_parse(Arena *a, const char *log, const char *own_machine, double own_cpu_seconds);

// Our scripts print each tool's output under a line "-- NAME". Gives that text, in the arena; or NULL.
const char *section(Arena *a, const char *text, const char *name);
