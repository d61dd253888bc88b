// The words that a user gives llama-server, and what they mean to the harness. Results belong to the arena.
#pragma once

#include "plan/plan.h"

// Each flag with its value, or with "true" for a switch.
Pairs server_flags(Arena *a, Strings arguments);
// The FlagTraits of the flag whose value is the word at `index`; 0 if that word is no value.
unsigned server_value_traits(Arena *a, Strings arguments, size_t index);
// A message about the first flag that the harness can't take, or NULL.
const char *server_flags_refusal(Arena *a, Pairs flags);
// Whether the flags ask for a model that drafts tokens.
bool server_has_drafter(Pairs flags);
// The most threads that the flags ask for; 0 if they leave that to the harness.
int server_threads(Pairs flags);
// Each flag that the scorer must repeat, with all its values.
Strings server_repeated_words(Arena *a, Strings arguments);
// The first flag that may leave some of the work on the CPU, or NULL. The log shows few of those. A count
// of layers may be all of the model's, so it is passed over where the caller learns the layers' place
// from the log.
const char *server_flag_for_cpu(Pairs flags, bool layers_are_known);
// A llama-bench plan's flags as llama-server spells them. *lost gains those that it has no place for.
Strings server_arguments_of_benchmark(Arena *a, const Plan *plan, Strings *lost);
// Turns a llama-bench plan into one for `server`. Warns of each setting that a server has no place for.
Json *server_plan_from(Arena *a, const Plan *plan, const char *server);
