// The words that a user gives llama-server, and what they mean to the harness. Returned values belong to the
// arena.
#pragma once

#include "plan/plan.h"

// Parses the arguments into pairs of a flag and its value. A flag with no value gets "true".
Pairs server_flags(Arena *a, Strings arguments);
// If the word at `index` is a flag's value, returns that flag's FlagTraits. Otherwise returns 0.
unsigned server_value_traits(Arena *a, Strings arguments, size_t index);
// A message about the first flag that the harness can't take, or NULL.
const char *server_flags_refusal(Arena *a, Pairs flags);
// Whether the flags ask for a model that drafts tokens.
bool server_has_drafter(Pairs flags);
// The most threads that the flags ask for; 0 if they leave that to the harness.
int server_threads(Pairs flags);
// Returns the arguments that change the logits (see REPEATED in flags.h), which the scorer must be given too.
Strings server_repeated_words(Arena *a, Strings arguments);
// Returns the first flag that may leave some of the work on the CPU, or NULL. The server's log does not show
// the effect of most such flags. Pass `layers_are_known` if the log will show where the layers ran. Then -ngl
// and the like are ignored, since even a small count may cover the whole model.
const char *server_flag_for_cpu(Pairs flags, bool layers_are_known);
// A llama-bench plan's flags as llama-server spells them. Those that the server has no equivalent for are
// added to *lost.
Strings server_arguments_of_benchmark(Arena *a, const Plan *plan, Strings *lost);
// Turns a llama-bench plan into one for `server`. Warns of each setting that the server has no equivalent
// for.
Json *server_plan_from(Arena *a, const Plan *plan, const char *server, const char *only_arms);
