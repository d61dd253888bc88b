// The folder that a command of the user's runs in. Each trial finds its own copy of every input there,
// and nothing that an earlier trial left. Results belong to the arena.
#pragma once

#include "prepare/staging.h"

// Makes the folder as the plan lays it out, and gives its path on the machine.
bool trial_folder_restore(Arena *a, Staging *staging, RunMachine *machine, const char **folder, Error *err);
// Lists what the process gave, a line "SHA256 data|blank NAME" for each: first its stdout, then
// every file that it wrote in or beside the folder.
bool trial_folder_results(Arena *a, const RunMachine *machine, Bytes stdout_bytes, const char **written,
                          Error *err);
