// The folder in which a command runs. Each process finds it as the plan lays it out, whatever the one before
// did to it. These are hooks of prepare/engine_io.h, and trial_folder.sh does the work on the machine.
#pragma once

#include "prepare/engine_io.h"

// Notes that each trial gets a copy of one of the plan's files. Returns the path that the command is given.
const char *trial_folder_add(Arena *a, const Plan *plan, Holdings *held, const char *what, const Model *model,
                             Files files);
bool trial_folder_enter(Arena *a, Staging *staging, const Arm *arm, const Process *process,
                        SupervisedSpec *spec, Error *err);
// Lists the process's results as its `written`, with a line "SHA256 data|blank|zeros NAME" for each. Its
// stdout comes first, and then every file that it wrote.
bool trial_folder_leave(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended, Process *process,
                        Error *err);
