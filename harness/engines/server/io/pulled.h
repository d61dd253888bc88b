// A model that Ollama has pulled, with all of its layers.
#pragma once

#include "prepare/setup.h"

// Pins the model's layers other than the weights, and adds them to the document of a plan for `server`. Fails
// for a layer that this server can't use.
bool pulled_put_layers(Setup *setup, const char *name, Pairs layers, const char *server, Json *document,
                       Error *err);
