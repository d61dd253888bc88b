// A request as it is saved, and its one printer. It is a JSON object: "what" lists the plans and models,
// "words" is what follows "--", and each option is under its flag. A switch has an empty text, and a repeated
// option a list. Results belong to the arena.
#pragma once

#include "base/json.h"

// The words after the verb. A key that is null is left out, and so are the flags among `without`.
Strings request_words(Arena *a, const Json *request, const char *without);
// The same as a whole `metalproof run`, fit for a shell.
const char *request_line(Arena *a, const Json *request, const char *without);
