// The shell that takes one machine's readings. It stays up between them, because opening an ssh
// session costs more than the reading does.
#pragma once

#include "machine/machine.h"
#include "target/target.h"

// Set the first three fields, which are borrowed, and zero the rest. Owns its shell from the first
// gauge_ask until gauge_close, and must not be moved meanwhile.
typedef struct {
    const Target *target;
    const Os *os;
    const char *role;
    Arena arena;
    Child child;
    bool asked; // a reading is under way, or waits to be taken
} Gauge;

// Starts a reading, and the shell if it is not up. A reading that was never taken is dropped.
bool gauge_ask(Gauge *gauge, Error *err);
// Whether gauge_take would return at once. It is the caller who polls `child`.
bool gauge_ready(const Gauge *gauge);
// Waits for the reading that was asked for, and gives it as the machine's tools printed it.
// A failure ends the shell, and `child` shows why until the next gauge_ask.
bool gauge_take(Arena *a, Gauge *gauge, const char **text, Error *err);
void gauge_close(Gauge *gauge);
