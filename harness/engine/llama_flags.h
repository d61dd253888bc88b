// llama.cpp's flags, as its benchmark and its scorer share them. Results belong to the arena.
#pragma once

#include "plan/plan.h"

// A flag whose value llama-bench reports back in each row.
typedef struct {
    const char *flags; // its spellings, the short one first
    const char *field;
} EchoedFlag;

// Ends with a NULL field.
extern const EchoedFlag echoed_flags[];

// The line of a help text that describes `flag`, or NULL.
const char *help_line(Arena *a, const char *help, const char *flag);
// The workload's value for the setting that llama-bench reports as `field`, or NULL.
const char *flag_for_field(const Workload *workload, const char *field);
// The first flag of any workload that is not among the space-separated `flags`, or NULL.
const char *first_flag_outside(const Plan *plan, const char *flags);
// Asks a program with that help text to log its device and its offloaded layers, which newer builds hide.
void add_log_level(Arena *a, const char *help, Strings *argv);
// "on", "off" or "auto", however it was spelt.
const char *switch_word(const char *value);
