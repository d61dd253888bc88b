// The files and folders that each trial of a command gets a copy of. They go into the run's snapshot, and are
// entered in the plan's document.
#pragma once

#include "prepare/copies.h"

#define ALLOW_IN_PLAN                                                                                        \
    "To pass it as it is, write a plan, and list it under \"unpinned\"; that run can't certify"

typedef struct {
    Setup *setup;
    Json *document;
    const char *key;       // the name of the argument's placeholder, if it gets one
    const char *path;      // as typed, without trailing slashes
    const char *copy_path; // where each trial finds it, relative to its working folder
} Argument;

// These two pin the argument's file or folder, and set *word to the placeholder or path that replaces it in
// the plan. For a Python script, the modules that it imports are pinned too.
bool copy_of_file(const Argument *argument, const char **word, Error *err);
bool copy_of_folder(const Argument *argument, const char **word, Error *err);
// Pins a path without rewriting the argument, for when the path as typed already leads to the copy. If the
// path does not exist, each trial gets only its parent folder, provided that exists here.
bool copy_as_typed(const Argument *argument, Error *err);

// For a bundle that is run again: takes a new snapshot of its inputs, and fails if one has changed.
bool copies_take_again(Setup *setup, Error *err);
// Where trial_folder.sh puts the copy of a program, as seen from the trial's working folder.
#define PROGRAM_COPY "../program/up/own"
// If the program is a Python script, copies the modules that it imports to lie beside its own copy.
bool copy_of_modules(Setup *setup, const char *program, Json *document, Error *err);
