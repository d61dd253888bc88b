// What to do after a run. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

// What would mend a run that is neither certified nor a rehearsal; NULL if its finding says that itself.
const char *remedy_of(const Judgement *j);
// For a run that is sealed at `path`, in one line.
const char *next_step(const Judgement *j, const char *path, bool can_serve);
