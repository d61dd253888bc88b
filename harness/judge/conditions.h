// What the readings around a trial show. The collector waits and discards rounds by these same
// functions. Findings belong to the arena.
#pragma once

#include "judge/finding.h"
#include "machine/readings.h"

// Each is NULL when there is nothing to say. Trouble makes a run noisy; a gap only leaves it unproven.
typedef struct {
    const Finding *memory_trouble, *memory_gap;
    const Finding *quiet_trouble, *quiet_gap;
    bool has_slept; // or frozen
} Conditions;

// The GPU's counter is judged by this many readings at most, after one that primes it.
enum { GPU_SAMPLES = 6 };

Conditions conditions_assess(Arena *a, const Record *record, const Process *trial, Readings readings);
const Finding *conditions_trouble(const Conditions *conditions);
// Whether either machine slept or froze while the process ran.
bool process_slept(const Process *process, const Conditions *conditions);
// Why a machine is not calm at `before`, its last reading of the wait; or NULL. *transient says
// whether waiting could help.
const Finding *why_not_calm(Arena *a, const Limits *limits, Readings readings, const Reading *before,
                            bool *transient);
// Whether the GPU's counter stood at 100 through the wait while the GPU did nothing.
bool gpu_counter_is_stuck(const Limits *limits, Readings readings, const Reading *before);
