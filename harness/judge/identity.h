// What a record measured: which chip, model, build and shim.
#pragma once

#include "judge/judgement.h"

// Fills in the judgement's chip, model, build and shim, from its parsed trials and the record.
void identify(Judgement *j);
// Whether two reported builds are the same, allowing for commits that are abbreviated to different lengths.
bool same_build(const char *one, const char *other);
// If the plan uses a built-in model's name or title for a different file, returns the built-in model's name.
// Otherwise returns NULL. `version` is the pin's repository and revision.
const char *borrowed_model_name(Arena *a, const Plan *plan, const char *sha256, const char *version);
