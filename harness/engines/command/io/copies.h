// The files and folders that each trial of a command gets a copy of. They are pinned, and entered in the
// plan's document.
#pragma once

#include "prepare/copies.h"

// These two set *word to what the plan has for the path. A Python script brings the modules that it imports.
bool copy_of_file(const Argument *argument, const char **word, Error *err);
bool copy_of_folder(const Argument *argument, const char **word, Error *err);
// For a path whose word is not rewritten, since it leads to the copy as it is. It need not exist.
bool copy_as_typed(const Argument *argument, Error *err);
