// The models that Ollama has pulled on this machine. Its store is only ever read.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Finds the model [HOST/][NAMESPACE/]NAME[:TAG]. *layers gets the kind and the path of each layer that
// affects the model's answers. The weights have the kind "model". Each file's name ends in the hash that
// Ollama has for it. The pairs belong to the arena.
bool ollama_find_model(Arena *a, const char *name, Pairs *layers, Error *err);
