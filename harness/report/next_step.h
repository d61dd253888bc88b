// Tells the user what to do next, at the end of a run. Returned values belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

// For a run that is neither certified nor a rehearsal, returns a phrase that says how to fix its worst check,
// such as "let the Mac cool". Returns NULL if no check has a fault to fix.
const char *remedy_of(const Judgement *j);
// Returns one line that tells the user what to do next with the run that is sealed at `path`.
const char *next_step(const Judgement *j, const char *path, bool can_serve);
