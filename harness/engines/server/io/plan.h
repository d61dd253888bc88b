// Makes a server's plan from a GGUF model, a model that Ollama has pulled, or a llama-bench plan. These are
// hooks of prepare/engine_io.h.
#pragma once

#include "prepare/setup.h"

const char *server_name_for_input(Arena *a, const Request *request, const char *what, Strings words);
bool server_make_plan(Setup *setup, const char *what, Strings words, Error *err);
bool server_finish_plan(Setup *setup, Strings words, Error *err);
