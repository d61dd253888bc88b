// A setting: flags and variables that change how the benchmark runs, such as "-t 1". `--try` adds one to a
// plan as an extra arm. Returned values belong to the arena.
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "plan/plan.h"

bool looks_like_flag(const char *word);
// Reads words such as `-t 1 --no-warmup` into *flags, where a switch gets the value "true". Returns the first
// word that is neither a flag nor a flag's value, or NULL.
const char *flags_from_words(Arena *a, Strings words, Pairs *flags);
Strings words_of_flags(Arena *a, Pairs flags);
// Merges two lists of flags. The flags of `over` come last, and replace any in `base` of the same name.
Pairs flags_overridden(Arena *a, Pairs base, Pairs over);

// Adds an extra arm to a plan's document for `typed`, the value of a --try option. If the document already
// has an identical arm, that arm is reused.
bool setting_put(Arena *a, Json *document, const char *typed, Error *err);
// Whether the arm is the unlocked guest with other flags or variables, and is otherwise the same.
bool is_setting(const Plan *plan, const Arm *arm);
// Returns, as NAME=VALUE, the arm's environment variables that differ from those of the unlocked arm.
Strings setting_variables(Arena *a, const Plan *plan, const Arm *arm);
// The setting as it would be given to --try.
const char *setting_text(Arena *a, const Plan *plan, const Arm *arm);
// Refuses a variable of --env or --try that could not take effect. Takes NAME or NAME=VALUE.
bool check_typed_variable(const char *assignment, Error *err);
