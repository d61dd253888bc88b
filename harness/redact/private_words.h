// Which parts of the user's own words and variables are private. A value is kept only if it is plainly no
// secret. Results belong to the arena.
#pragma once

#include "plan/plan.h"

#define SECRET_MARK "<secret>"     // a secret-like name introduces it
#define WITHHELD_MARK "<withheld>" // it is only too long to be plain

// Whether a flag or variable of that name is taken to hold a secret, whatever its value.
bool is_secret_name(Arena *a, const char *name);
// Whether the word is a flag that takes a secret as the next word.
bool is_secret_flag(Arena *a, const char *word);
// Each private value among the words, with its mark. `plan` says which files are pinned, and so public. With
// NULL, whatever may yet be pinned counts as that.
Pairs private_values(Arena *a, Strings words, const Plan *plan);
// Those of the plan's command and variables.
Pairs private_values_of_plan(Arena *a, const Plan *plan);
// These hand the values to base/withheld.h.
void withhold_typed(Arena *a, Strings words);
void withhold_plan(Arena *a, const Plan *plan);
