// The paths among a command's arguments. The command runs in a folder of its own, and perhaps on another
// machine, so whatever an argument names here must be there too, and nothing of the user's may change.
#pragma once

#include "prepare/setup.h"

// Adds the words to the document's "command". Files and folders are pinned, and become placeholders.
bool arguments_put(Setup *setup, Strings words, Json *document, Error *err);
// As arguments_put does, for paths that are the values of variables. Those are changed in copy_path.
bool arguments_copy_for_variables(Setup *setup, Pairs env, Json *document, Error *err);
