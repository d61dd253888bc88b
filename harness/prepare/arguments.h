// The paths among a command's arguments. The command runs in a folder of its own, and perhaps on another
// machine, so whatever an argument names here must be there too, and nothing of the user's may change.
#pragma once

#include "prepare/setup.h"

// Adds the words to the document's "command". Files and folders are pinned, and become placeholders.
bool arguments_put(Setup *setup, Strings words, Json *document, Error *err);
// The same for paths that are the values of variables, which are changed in place.
bool arguments_place_variables(Setup *setup, Pairs env, Json *document, Error *err);
