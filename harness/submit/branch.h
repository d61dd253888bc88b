// The git branch that a pull request is made from: one commit on top of the project's main branch, with one
// bundle, the index and any new signers. Returned values belong to the arena.
#pragma once

#include "base/error.h"

// Fails if git would have to make up the author from the login and this machine's name.
bool branch_check_author(Arena *a, const char *checkout, Error *err);
// Whether a bundle with a different manifest is already committed at `path`: on the project's main branch, or
// on the branch that is named after the bundle.
bool branch_has_other_bundle(Arena *a, const char *path, const char *manifest);
// Commits the bundle at `path`, which is in a checkout's evidence folder, to a branch that is named after it.
// Then switches to that branch.
bool branch_commit(Arena *a, const char *path, const char *message, Error *err);
