// llama.cpp's way to check its own output.
#pragma once

#include "engine/scorer.h"

// For llama-bench's plans, and for llama-server's.
extern const Scorer llama_perplexity, llama_perplexity_for_server;
