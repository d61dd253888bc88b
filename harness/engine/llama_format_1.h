// Reads the scores that format 1 took from llama-perplexity's log.
#pragma once

#include "engine/scorer.h"

extern const Format1Scorer llama_format_1;
