// Turns a saved request back into a command line. Returned values belong to the arena. A request is a JSON
// object. "what" lists the plans and models, "words" is what follows "--", and each option is stored under
// its flag. A switch has an empty string, and a repeated option has a list.
#pragma once

#include "base/json.h"

// Returns the request as the arguments that follow the subcommand, such as `run`. Null keys are left out, and
// so are the space-separated flags in `without`.
Strings request_words(Arena *a, const Json *request, const char *without);
// Like request_words, but gives a whole `metalproof run` command, quoted for a shell.
const char *request_line(Arena *a, const Json *request, const char *without);
