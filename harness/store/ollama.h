// The models that Ollama has pulled on this machine. Its store is only ever read.
#pragma once

#include "base/error.h"

// For [HOST/][NAMESPACE/]NAME[:TAG]: the GGUF file, and the hash that Ollama has for it. Both belong to the
// arena.
bool ollama_find_model(Arena *a, const char *name, const char **path, const char **hash, Error *err);
