// What a benchmark printed, and what an engine makes of it. Results belong to the arena.
#pragma once

#include "base/text.h"
#include "plan/rules.h"

typedef struct {
    const char *workload, *unit;
    Numbers samples;
    Pairs settings; // what must be equal wherever this workload ran; never a path
} Row;

typedef enum { GPU_UNSAID, GPU_METAL, GPU_PARTLY, GPU_OTHER, GPU_NONE } GpuUse;

typedef struct {
    const char *problem; // why this is not the whole, sound output that was asked for; or NULL
    LIST(Row) rows;
    const char *chip, *model, *build; // NULL where the engine does not say
    const char *model_label;
    int build_number;  // 0 where the engine does not say
    bool inconsistent; // the problem is that its own figures disagree, and not that we can't read it
    const char *text;  // what it computed, where the plan compares that; or NULL
    bool text_grows;   // with the number of samples, so that a shorter text need only begin a longer one
    int threads;       // the most that any row used; 0 where the engine does not say
    int most_threads;  // that the plan would use, given the cores; 0 if it sets no such limit
    GpuUse gpu;
    const char *gpu_reason; // why not GPU_METAL
    const char *device;
} Output;

// What a process printed. Strings are borrowed.
typedef struct {
    const char *out, *err; // err is NULL for an import without one
    double seconds;
    int group;   // negative for an import, whose rows name themselves
    int samples; // asked for; 0 when unknown
    Rules rules; // by which to read it
} Printed;

// Keeps the first problem.
PRINTF(3, 4) void output_problem(Arena *a, Output *output, const char *format, ...);
// Parts a file made with 2>&1 into its JSON and its log.
void split_mixed_output(Arena *a, const char *text, const char **json, const char **log);
