// Finding the private values among the user's own words and variables, so that they can be removed wherever
// they turn up. Results belong to the arena.
#pragma once

#include "plan/plan.h"

#define SECRET_MARK "<secret>"     // a name such as --token introduces it
#define WITHHELD_MARK "<withheld>" // it only looks as if it could be a secret

// Each value among the words that might be private, with its mark. This includes long names that are never
// withheld. A request's id and its digest of withheld values are made of these, and so do not change with our
// guesses about names. `plan` says which files are pinned, and so public. With NULL, whatever may yet be
// pinned counts as public.
Pairs private_values(Arena *a, Strings words, const Plan *plan);
// The same for the plan's command and variables.
Pairs private_values_of_plan(Arena *a, const Plan *plan);
// Our own variables, but for those that are known to be harmless.
Pairs inherited_variables(Arena *a);

// The user chose to show these, such as the path of --out. So no mere guess hides a part of them. A text may
// be NULL.
void withhold_nothing_in(Strings texts);
// These hand the values to base/withheld.h.
void withhold_typed(Arena *a, Strings words);
void withhold_plan(Arena *a, const Plan *plan);
void withhold_inherited(Arena *a);
