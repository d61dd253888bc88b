// A run may be resumed only on the machines and the files that it began with.
#pragma once

#include "collect/run.h"

// Fails if what is staged now is not what the record has. A new run's record has nothing yet, and passes.
bool resume_check_unchanged(const Run *run, Error *err);
