// What llama_bench.c and llama_perplexity.c share. Private to engine/.
#pragma once

#include "engine/engine.h"

extern const Scorer llama_perplexity;

// The line of a help text that describes `flag`, or NULL.
const char *help_line(Arena *a, const char *help, const char *flag);
// The workload's value for the setting that llama-bench reports as `field`, or NULL.
const char *flag_for_field(const Workload *workload, const char *field);
// "on", "off" or "auto", however it was spelt.
const char *switch_word(const char *value);
