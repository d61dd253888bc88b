// Each system has a script that prints sections of raw tool output, and a reader for them.
#pragma once

#include "machine/machine.h"
#include "machine/readings.h"
#include "machine/usage.h"

typedef struct {
    const char *name; // as Machine.os has it
    const char *uname, *script;
    const char *library_suffix, *injection_variable;
    void (*describe)(Arena *a, const char *text, Machine *machine);
    // Condenses one reading's raw output, replacing private or bulky parts, such as the process list, with
    // totals. Processes descended from `own_pid` or from the script count as ours. This hook is NULL for a
    // system whose script prints nothing private.
    const char *(*condense)(Arena *a, const char *text, int own_pid, Usage *usage);
    void (*read)(const char *condensed, Reading *reading);
} Os;

extern const Os os_macos, os_linux;
// Finds a system by its name, or by what uname prints for it. NULL if it is not supported.
const Os *os_named(const char *name);
