// Builds the /api/create request, which gives our private Ollama server a model with all of its layers.
#pragma once

#include "base/json.h"

// The kinds of layer that a plan may have among its files, beside the weights.
#define OLLAMA_LAYERS "adapter projector template system params messages config"

// Fills in the request. `pinned` has a key for each of the model's layers. `here` maps the layers that are on
// this machine to their paths.
bool ollama_put_creation(Arena *a, const char *name, Pairs pinned, Pairs here, Json *request, Error *err);
