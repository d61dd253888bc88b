// A trial's readings as one log. Each starts with a line "== MACHINE OS PHASE SECONDS".
#pragma once

#include "machine/os.h"

void readings_add(Buffer *log, const char *machine, const Os *os, Phase phase, double seconds,
                  const char *condensed);
// `own_machine` ran the trial, which took `own_cpu_seconds` there. The result belongs to the arena.
Readings readings_parse(Arena *a, const char *log, const char *own_machine, double own_cpu_seconds);
