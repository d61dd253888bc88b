// Pinning the files and folders of the user's that a plan needs beside its model. They are entered in the
// plan's document, and in the setup's lock. Results belong to the setup's arena.
#pragma once

#include "base/tree.h"
#include "prepare/setup.h"
#include "store/models.h"

// Each file that is pinned costs a step over ssh and a line of the manifest.
enum { MAX_LOOSE_FILES = 1000, MAX_FOLDER_DEPTH = 32 };

#define ALLOW_IN_PLAN                                                                                        \
    "To pass it as it is, write a plan, and list it under \"unpinned\"; that run can't certify"

typedef struct {
    Setup *setup;
    Json *document;
    const char *key;       // its placeholder, if it gets one
    const char *path;      // as typed, without trailing slashes
    const char *copy_path; // in the trial's folder
} Argument;

// Pins `files`, which are the whole of the argument or a part of it. *word becomes its placeholder.
bool pin_input(const Argument *argument, Files files, const char **word, Error *err);
// Whether a file or folder of that name is left out of every copy.
bool is_no_input(const char *name);
// Fails for a folder that is too large, or that holds something which can't be copied.
bool list_input_folder(Arena *a, const char *path, TreeFiles *files, Error *err);
Files as_files(Arena *a, TreeFiles found);
// Pins a file or folder as the plan's file `key`, with no copy_path in a trial's folder.
bool copy_as_plans_file(Setup *setup, const char *key, const char *path, Json *document, Error *err);
void add_to_list(Json *document, const char *key, const char *text);
