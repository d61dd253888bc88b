// Decides from the readings around a trial whether the machine was disturbed. The collector uses these same
// functions to decide when to wait and when to discard a round. Findings belong to the arena.
#pragma once

#include "judge/finding.h"
#include "machine/readings.h"

// Each finding is NULL when there is nothing to report. "Trouble" is a disturbance that was measured, and
// makes a run noisy. A "gap" is a missing reading, and only leaves the run unproven.
typedef struct {
    const Finding *memory_trouble, *memory_gap;
    const Finding *quiet_trouble, *quiet_gap;
    const Finding *memory_remark; // memory pressure that caused no compression or swapping
    bool host_slept;
} Conditions;

// The GPU's load is judged from at most this many readings, after a first one that only primes the counter.
enum { GPU_SAMPLES = 6 };

Conditions conditions_assess(Arena *a, const Record *record, const Process *trial, Readings readings);
const Finding *conditions_trouble(const Conditions *conditions);
// Whether the host, or the machine that metalproof ran on, slept while the process ran.
bool process_slept(const Process *process, const Conditions *conditions);
// Returns why a machine is not calm enough to start a trial, or NULL. `before` is its last reading in the
// wait before the trial. *transient says whether waiting longer could help.
const Finding *why_not_calm(Arena *a, const Record *record, Readings readings, const Reading *before,
                            bool *transient);
// Whether the GPU's counter stood at 100 through the wait while the GPU did nothing.
bool gpu_counter_is_stuck(const Limits *limits, Readings readings, const Reading *before);
