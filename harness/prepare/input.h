// Turning what the user named into a plan and a lock. If the user named a model or a command, an engine makes
// a plan for it, and its files are pinned as they are now. Returned values belong to the setup's arena.
#pragma once

#include "prepare/setup.h"

// Loads the plan and the lock into the setup. `what` is a plan, a model, or a bundle whose receipt is in the
// request. `words` are the arguments after "--". If `what` is NULL, they are the command to measure.
bool input_load(Setup *setup, const char *what, Strings words, Error *err);
// What the plan will probably be called, for a run that fails before it has one.
const char *input_likely_name(Arena *a, const Request *request, const char *what, Strings words);

// The functions below are helpers for the engines' hooks.

// Pins a GGUF file, a model of the lock, or hf:OWNER/REPO/FILE[@REVISION], and sets *model to the pin's name.
// If `what` does not name a model, *model is set to NULL.
bool input_find_model(Setup *setup, const char *what, const char **model, Error *err);
// Pins the GGUF file at `path` as the plan's model. *name is the pin's name, which is made from `label`.
bool input_pin_model(Setup *setup, const char *path, const char *label, const char **name, Error *err);
// Loads a built-in plan, a plan file, or the plan of the bundle that is run again.
bool input_load_plan(Setup *setup, const char *what, Error *err);
// A new plan document, with only its name, its engine and the native shim profile.
Json *input_new_plan(Arena *a, const char *name, const char *engine);
// Returns the name that a plan gets when it is made from `what`, a model or a plan file.
const char *input_stem(Arena *a, const char *what);
// Fails if the user gave words after "--", or --image.
bool input_refuse_words(const Setup *setup, Strings words, Error *err);
