// llama.cpp's way to check its own output.
#pragma once

#include "engine/scorer.h"

// For llama-bench's plans, and for llama-server's.
extern const Scorer llama_perplexity, llama_perplexity_for_server;

#define LLAMA_PERPLEXITY_TEXT "harness/engine/reference.txt"
#define LLAMA_FLAG_VARIABLES "LLAMA_ARG_"
// A Scorer's command, and what may be in it.
ExpectedArgs llama_perplexity_expected_args(Arena *a, const Plan *plan, const ScoreMode *mode,
                                            ScorePath path);
Strings llama_perplexity_command(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                                 ScorePath path, const char *text, const char *logits);
