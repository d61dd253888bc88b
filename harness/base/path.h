// The names of files, and where their links lead. Results belong to the arena, or point into the argument.
#pragma once

#include "base/text.h"

const char *path_join(Arena *a, const char *folder, const char *name);
const char *parent_of(Arena *a, const char *path);
const char *base_name(const char *path);
// Against the working folder, without trailing slashes. NULL stays NULL.
const char *absolute(Arena *a, const char *path);
// With every link followed; NULL if it does not exist.
const char *resolved(Arena *a, const char *path);
// Where a file written to `path` would be, whether or not it or its folders exist yet.
const char *real_path(Arena *a, const char *path);
// What a symbolic link itself says; NULL if it is none.
const char *link_target(Arena *a, const char *path);
// Relative, printable, and with no empty, "." or ".." part.
bool stays_inside(const char *path);
