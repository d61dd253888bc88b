// The paths among a command's arguments. The command runs in a folder of its own, and perhaps on another
// machine, so whatever an argument names here must be there too, and nothing of the user's may change.
#pragma once

#include "prepare/setup.h"

// Adds the words to the document's "command". Files and folders are pinned, and become placeholders.
bool arguments_put(Setup *setup, Strings words, Json *document, Error *err);
// For a server, which is started in no folder of the user's: pins each file or folder that the words name,
// even in a list such as A.gguf:0.5,B.gguf:1, and adds the words to the document's "arguments".
bool arguments_put_for_server(Setup *setup, Strings words, Json *document, Error *err);
// As arguments_put does, for paths that are the values of variables. Those are changed in place.
bool arguments_place_variables(Setup *setup, Pairs env, Json *document, Error *err);
