// The plan that a GGUF model gets when the user names no plan.
#pragma once

#include "prepare/setup.h"

// Creates the plan's JSON document, with the keys that llama-bench and the servers have in common. `model` is
// the name of a pin. *document belongs to the setup's arena.
bool llama_model_plan(Setup *setup, const char *name, const char *engine, const char *model, Json **document,
                      Error *err);
