// The scorer for llama.cpp, which saves logits with llama-perplexity.
#pragma once

#include "engine/scorer.h"

extern const Scorer llama_perplexity;

// Servers and draft models compute a few rows at once, and Metal has separate kernels for such batches.
enum { SMALL_BATCH = 4 };

// llama_modes lists the modes that cover the plan's workloads. llama_small_batch gives the one among them
// that computes SMALL_BATCH rows at once.
ScoreModes llama_modes(Arena *a, const Plan *plan);
ScoreMode llama_small_batch(Arena *a, const Plan *plan);

#define LLAMA_PERPLEXITY_TEXT "harness/engines/llama/reference.txt"
#define LLAMA_FLAG_VARIABLES "LLAMA_ARG_"
// The `expected_args` and `command` hooks of a Scorer.
ExpectedArgs llama_perplexity_expected_args(Arena *a, const Plan *plan, const ScoreMode *mode,
                                            ScorePath path);
Strings llama_perplexity_command(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                                 ScorePath path, const char *text, const char *logits);
