// The shell that takes one machine's readings. It stays up between them, because opening an ssh
// session costs more than the reading does.
#pragma once

#include "prepare/machines.h"

// Set `machine`, which is borrowed, and zero the rest. Owns its shell from the first sampler_ask
// until sampler_close, and must not be moved meanwhile.
typedef struct {
    const RunMachine *machine;
    Arena arena;
    Child child;
    bool asked; // a reading is under way, or waits to be taken
    Usage usage;
} Sampler;

// A brief reading has only who uses the CPU and the GPU.
typedef enum { READ_ALL, READ_BRIEFLY } ReadingExtent;

// Starts a reading, and the shell if it is not up. A reading that was never taken is dropped.
bool sampler_ask(Sampler *sampler, ReadingExtent extent, Error *err);
// Whether sampler_take would return at once. It is the caller who polls `child`.
bool sampler_ready(const Sampler *sampler);
// Waits for the reading that was asked for, and gives it as the machine's tools printed it.
// A failure ends the shell, and `child` shows why until the next sampler_ask.
bool sampler_take(Arena *a, Sampler *sampler, const char **text, Error *err);
void sampler_close(Sampler *sampler);
