// llama.cpp's way to check its own output.
#pragma once

#include "engine/scorer.h"

extern const Scorer llama_perplexity;

// Servers and drafters compute a few rows at once, and Metal has kernels of its own for that.
enum { SMALL_BATCH = 4 };

// The ways in which the plan's workloads compute, and the one among them that takes a small batch.
ScoreModes llama_modes(Arena *a, const Plan *plan);
ScoreMode llama_small_batch(Arena *a, const Plan *plan);

#define LLAMA_PERPLEXITY_TEXT "harness/engines/llama/reference.txt"
#define LLAMA_FLAG_VARIABLES "LLAMA_ARG_"
// A Scorer's command, and what may be in it.
ExpectedArgs llama_perplexity_expected_args(Arena *a, const Plan *plan, const ScoreMode *mode,
                                            ScorePath path);
Strings llama_perplexity_command(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                                 ScorePath path, const char *text, const char *logits);
