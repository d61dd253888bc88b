// Making, listing and removing folders. Paths and names that are returned belong to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

bool make_folders(const char *path, Error *err);
// Like make_folders, but only its owner may read the innermost folder.
bool make_private_folder(const char *path, Error *err);
// Makes a folder with a short name under /tmp. It is removed when the arena is freed.
bool make_temporary_folder(Arena *a, const char **path, Error *err);
// Removes the folders that make_temporary_folder made for processes that died without cleaning up.
void sweep_temporary_folders(void);
// Removes the temporary files (named by aside_path) that dead metalproof processes left in the folder.
void sweep_folder(const char *folder);
// Removes a file, or a folder with all its contents, without following links. Whatever can't be removed
// stays.
void remove_tree(const char *path);
// Lists the names in the folder, sorted, without "." and "..".
bool list_folder(Arena *a, const char *path, Strings *names, Error *err);
// Like list_folder, with no names for a folder that can't be read.
Strings names_in(Arena *a, const char *folder);
double free_space(const char *folder);
