// A model that Ollama has pulled, with all of its layers.
#pragma once

#include "prepare/setup.h"

// Pins the layers beside the weights into the document of a plan for `server`. Refuses any that it can't use.
bool pulled_put_layers(Setup *setup, const char *name, Pairs layers, const char *server, Json *document,
                       Error *err);
