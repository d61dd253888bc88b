// What to do after a run. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

// Advice on how to fix a run that is neither certified nor a rehearsal. NULL if its finding already gives the
// advice.
const char *remedy_of(const Judgement *j);
// One line that tells the user what to do next with the run that is sealed at `path`.
const char *next_step(const Judgement *j, const char *path, bool can_serve);
