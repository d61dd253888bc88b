// The user's files and folders that a plan needs beside its model. They are entered in the plan's document,
// and pinned in the setup's lock. Results belong to the setup's arena.
#pragma once

#include "base/tree.h"
#include "prepare/setup.h"

// Each file that is pinned by itself costs a step over ssh, and a line of the manifest.
enum { MAX_LOOSE_FILES = 1000 };

// Lists the files and the empty folders below a folder. Fails if it is too large to copy.
bool list_input_folder(Arena *a, const char *path, TreeFiles *files, Error *err);
// Makes a pin of what lies at `path` the plan's file `key`.
void add_plans_file(Setup *setup, const char *key, const char *path, ModelPin *pin, Json *document);
// Pins a file or folder where it lies, as the plan's file `key`. This is for a program that only reads it.
bool copy_as_plans_file(Setup *setup, const char *key, const char *typed, Json *document, Error *err);
// Appends to the document's list of that name, which is added if it is not there.
void add_to_list(Json *document, const char *key, const char *text);
