// What the user named, as a plan and a lock. A model or a command that has no plan gets one, and its
// files are pinned as they are now.
#pragma once

#include "prepare/setup.h"

// `what` is a plan, a GGUF file, a model in the lock, or hf:OWNER/REPO/FILE[@REVISION].
// It may also be ollama:NAME, or the bundle whose receipt the request holds. `words` are a server's
// arguments.
bool subject_load(Setup *setup, const char *what, Strings words, Error *err);
bool subject_load_command(Setup *setup, Strings command, Error *err);
// What the plan will probably be called, for a run that fails before it has one. It belongs to the arena.
const char *subject_likely_name(Arena *a, const Request *request, const char *what, Strings command);
