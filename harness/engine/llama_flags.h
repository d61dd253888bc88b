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
// "on", "off" or "auto", however it was spelt.
const char *switch_word(const char *value);
