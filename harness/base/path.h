// Builds and resolves paths. Returned strings belong to the arena, or point into the argument.
#pragma once

#include "base/text.h"

const char *path_join(Arena *a, const char *folder, const char *name);
const char *parent_of(Arena *a, const char *path);
const char *base_name(const char *path);
// Makes the path absolute, using the working folder, and drops trailing slashes. NULL stays NULL.
const char *absolute(Arena *a, const char *path);
// The path with every symbolic link followed, or NULL if it does not exist.
const char *resolved(Arena *a, const char *path);
// Where a file written to `path` would be, whether or not it or its folders exist yet.
const char *real_path(Arena *a, const char *path);
// The target that a symbolic link holds, unresolved, or NULL if `path` is not a link.
const char *link_target(Arena *a, const char *path);
// Whether the path is safe to join to a folder: it is relative and printable, and has no empty, "." or ".."
// part.
bool stays_inside(const char *path);
