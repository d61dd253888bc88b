// The git branch that a pull request is made from: one commit on top of the project's main branch, with one
// bundle, the index and any new signers. Results belong to the arena.
#pragma once

#include "base/error.h"

// Fails if git would have to make up the author from the login and this machine's name.
bool branch_check_author(Arena *a, const char *checkout, Error *err);
// Whether the project, or the branch of that name, has a bundle with another manifest at `path`.
bool branch_has_other_bundle(Arena *a, const char *path, const char *manifest);
// Commits the bundle at `path`, which is in a checkout's evidence folder, and switches to that branch.
bool branch_commit(Arena *a, const char *path, const char *message, Error *err);
