// Pinning the files and folders of the user's that each trial gets a copy of. They are entered in the plan's
// document, and in the setup's lock. Results belong to the setup's arena.
#pragma once

#include "prepare/setup.h"

// Each file that is pinned costs a step over ssh and a line of the manifest.
enum { MAX_LOOSE_FILES = 1000 };

#define ALLOW_IN_PLAN                                                                                        \
    "To pass it as it is, write a plan, and list it under \"unpinned\"; that run can't certify"

typedef struct {
    Setup *setup;
    Json *document;
    const char *key;   // its placeholder, if it gets one
    const char *path;  // as typed, without trailing slashes
    const char *place; // in the trial's folder
} Argument;

// These two set *word to what the plan has for the path. A Python script brings the modules that it imports.
bool copy_of_file(const Argument *argument, const char **word, Error *err);
bool copy_of_folder(const Argument *argument, const char **word, Error *err);
// For a path whose word is not rewritten, since it leads to the copy as it is. It need not exist.
bool copy_as_typed(const Argument *argument, Error *err);
// Pins a file or folder as the plan's file `key`, with no place in a trial's folder.
bool copy_as_plans_file(Setup *setup, const char *key, const char *path, Json *document, Error *err);
void add_to_list(Json *document, const char *key, const char *text);
