// The words that a user gives llama-server, and what they mean to the harness. Results belong to the arena.
#pragma once

#include "plan/plan.h"

// Each flag with its value, or with "true" for a switch.
Pairs server_flags(Arena *a, Strings arguments);
// If the word at `index` is a flag's value, returns that flag's FlagTraits. Otherwise returns 0.
unsigned server_value_traits(Arena *a, Strings arguments, size_t index);
// A message about the first flag that the harness can't take, or NULL.
const char *server_flags_refusal(Arena *a, Pairs flags);
// Whether the flags ask for a model that drafts tokens.
bool server_has_drafter(Pairs flags);
// The most threads that the flags ask for; 0 if they leave that to the harness.
int server_threads(Pairs flags);
// The flags, with all their values, that the scorer must be given too.
Strings server_repeated_words(Arena *a, Strings arguments);
// The first flag that may leave some of the work on the CPU, or NULL. The log reveals few of those. A count
// of GPU layers may cover the whole model, so it is ignored if `layers_are_known`, which means that the
// caller learns from the log where the layers ran.
const char *server_flag_for_cpu(Pairs flags, bool layers_are_known);
// A llama-bench plan's flags as llama-server spells them. Those that the server has no equivalent for are
// added to *lost.
Strings server_arguments_of_benchmark(Arena *a, const Plan *plan, Strings *lost);
// Turns a llama-bench plan into one for `server`. Warns of each setting that the server has no equivalent
// for.
Json *server_plan_from(Arena *a, const Plan *plan, const char *server, const char *only_arms);
