// The user's files and folders that a plan needs beside its model. They are entered in the plan's document,
// and pinned in the setup's lock. Returned values belong to the setup's arena.
#pragma once

#include "base/tree.h"
#include "prepare/setup.h"

// The most files in a folder that is pinned file by file. Each costs an ssh command and a line of the
// manifest.
enum { MAX_LOOSE_FILES = 1000 };

// Lists the files and the empty folders below a folder. Fails if it is too large to copy.
bool list_input_folder(Arena *a, const char *path, TreeFiles *files, Error *err);
// Adds `pin`, which the caller made for `path`, to the setup's lock, and lists it under `key` in the "files"
// of the plan's document.
void add_plans_file(Setup *setup, const char *key, const char *path, ModelPin *pin, Json *document);
// Pins the file or folder at `typed` in place, with no snapshot, and adds it to the plan's "files" under
// `key`. Use this only if the program does not write to it.
bool copy_as_plans_file(Setup *setup, const char *key, const char *typed, Json *document, Error *err);
// Appends `text` to the document's array `key`, creating the array if needed.
void add_to_list(Json *document, const char *key, const char *text);
