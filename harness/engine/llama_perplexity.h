// llama.cpp's way to check its own output.
#pragma once

#include "engine/scorer.h"

extern const Scorer llama_perplexity;
