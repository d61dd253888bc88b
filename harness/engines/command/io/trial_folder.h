// The folder in which a command runs. It is restored before each process, so that no process sees the changes
// of an earlier one. These are hooks of prepare/engine_io.h, and trial_folder.sh does the work on the
// machine.
#pragma once

#include "prepare/engine_io.h"

// Notes that each trial gets a copy of one of the plan's files. Returns the path that the command is given.
const char *trial_folder_add(Arena *a, const Plan *plan, Holdings *held, const char *what, const Model *model,
                             Files files);
bool trial_folder_enter(Arena *a, Staging *staging, const Arm *arm, const Process *process,
                        SupervisedSpec *spec, Error *err);
// Sets process->written to a list of the process's outputs, with a line "SHA256 data|blank|zeros NAME" for
// each. Stdout comes first, and then every file that the process wrote.
bool trial_folder_leave(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended, Process *process,
                        Error *err);
