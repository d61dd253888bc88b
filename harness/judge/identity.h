// What a record measured: which chip, model, build and shim.
#pragma once

#include "judge/judgement.h"

// Fills in that part of the judgement, from its observed trials.
void identify(Judgement *j);
// Whether two reported builds are one. Commits are abbreviated to different lengths.
bool same_build(const char *one, const char *other);
// The built-in model whose name or title the plan gives to other bytes, or NULL. `version` is the
// pin's repository and revision.
const char *borrowed_model_name(Arena *a, const Plan *plan, const char *sha256, const char *version);
