// A session is one run of a server under server.sh. This file decides which requests it is sent, in which
// order, and what is kept of the replies. These are hooks of prepare/engine_io.h. Returned values belong to
// the arena.
#pragma once

#include "prepare/engine_io.h"

// Writes the steps for server.sh to a file that becomes its stdin, and adds the server's variables to `spec`.
// On entry, `spec` holds the script's command line.
bool session_begin(Arena *a, Staging *staging, const Arm *arm, const Process *process, SupervisedSpec *spec,
                   Error *err);
// Turns the replies that the script printed into the JSON that a bundle keeps as the process's stdout.
bool session_end(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended, Process *process,
                 Error *err);
