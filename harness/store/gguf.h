// GGUF files: telling one, and making the rehearsal's model.
#pragma once

#include "base/text.h"

// A small llama model with seeded random weights, the same bytes on every machine.
Bytes gguf_generate(Arena *a);
bool is_gguf(const char *path);
