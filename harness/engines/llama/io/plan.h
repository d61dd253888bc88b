// The plan that a GGUF model gets when the user names no plan.
#pragma once

#include "prepare/setup.h"

// Starts the document of such a plan, with the keys that it has under any engine. `model` is the name of a
// pin. *document belongs to the setup's arena.
bool llama_model_plan(Setup *setup, const char *name, const char *engine, const char *model, Json **document,
                      Error *err);
