// The models that Ollama has pulled on this machine. Its store is only ever read.
#pragma once

#include "base/error.h"
#include "base/text.h"

// For [HOST/][NAMESPACE/]NAME[:TAG]: the kind and the file of each layer that bears on what the model
// answers. The weights are of the kind "model". A file's name ends in the hash that Ollama has for it. They
// belong to the arena.
bool ollama_find_model(Arena *a, const char *name, Pairs *layers, Error *err);
