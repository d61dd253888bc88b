// Finds the files and folders that a command's arguments name. The command runs in a folder of its own,
// perhaps on another machine, so it needs copies of them. The copies also protect the user's originals.
#pragma once

#include "prepare/setup.h"

// Adds the words to the document's "command". Files and folders are pinned, and become placeholders.
bool arguments_put(Setup *setup, Strings words, Json *document, Error *err);
// Like arguments_put, for paths that are the values of variables. Each such value in `env` is overwritten
// with the path of its copy.
bool arguments_copy_for_variables(Setup *setup, Pairs env, Json *document, Error *err);
