// What the readings around a trial show. The collector waits and discards rounds by these same
// functions. Findings belong to the arena.
#pragma once

#include "judge/finding.h"
#include "machine/readings.h"

// Each is NULL when there is nothing to say. Trouble makes a run noisy; a gap only leaves it unproven.
typedef struct {
    const Finding *memory_trouble, *memory_gap;
    const Finding *quiet_trouble, *quiet_gap;
    const Finding *memory_remark; // pressure that cost nothing
    bool host_slept;
} Conditions;

// The GPU's counter is judged by this many readings at most, after one that primes it.
enum { GPU_SAMPLES = 6 };

Conditions conditions_assess(Arena *a, const Record *record, const Process *trial, Readings readings);
const Finding *conditions_trouble(const Conditions *conditions);
// Whether the host, or the machine that metalproof ran on, slept while the process ran.
bool process_slept(const Process *process, const Conditions *conditions);
// Why a machine is not calm at `before`, its last reading of the wait; or NULL. *transient says
// whether waiting could help.
const Finding *why_not_calm(Arena *a, const Record *record, Readings readings, const Reading *before,
                            bool *transient);
// Whether the GPU's counter stood at 100 through the wait while the GPU did nothing.
bool gpu_counter_is_stuck(const Limits *limits, Readings readings, const Reading *before);
