// Finding the private values among the user's own words and variables, so that they can be removed wherever
// they turn up. Returned values belong to the arena.
#pragma once

#include "plan/plan.h"

#define SECRET_MARK "<secret>"     // replaces a value that follows a name such as --token
#define WITHHELD_MARK "<withheld>" // replaces a value that only looks like a secret

// Returns each value in the words that might be private, paired with the mark that replaces it. The list
// includes long ordinary names that are never really withheld, so that a request's id and its digest of
// withheld values stay the same when our heuristics for names change. The paths of files that `plan` pins are
// public. If `plan` is NULL, so is any path that could be pinned later.
Pairs private_values(Arena *a, Strings words, const Plan *plan);
// The same for the plan's command and variables.
Pairs private_values_of_plan(Arena *a, const Plan *plan);
// Returns this process's environment variables, except those that are known to be harmless.
Pairs inherited_variables(Arena *a);

// Marks these texts as public, such as the path of --out. A value that only looks like a secret is not
// withheld if it occurs in one of them. A text may be NULL.
void withhold_nothing_in(Strings texts);
// These find the private values in the typed words, the plan or the environment, and register them with
// base/withheld.h, which keeps them out of our output.
void withhold_typed(Arena *a, Strings words);
void withhold_plan(Arena *a, const Plan *plan);
void withhold_inherited(Arena *a);
