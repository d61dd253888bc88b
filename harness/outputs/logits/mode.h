// Judging the logits of one mode. The host has the unlocked guest's chip, build and kernels, so it is the
// reference for that guest. The CPU only shows that the host itself is sane. docs/internals/checks.md has the
// rule.
#pragma once

#include "judge/judgement.h"
#include "outputs/logits/scores.h"

// No difference between sound kernels comes near this KL divergence.
static const double garbage = 1;

// Reports the mode's doubts and failures to `c`, but never a pass. Adds its scores to the judgement, and
// marks the batch shapes whose kernels need testing.
OutputMatch check_logits_of_mode(Judgement *j, CheckResult *c, const ScoreMode *mode);
// Returns whether the host is further from the CPU than rounding explains, and if so marks the mode's batch
// shape. The host must then pass the kernel tests of that shape.
bool mark_if_off_cpu(const Scoring *s, const ParsedProcess *host);
// Runs check_logits_of_mode and discards its findings, so as to learn which steps the mode still needs.
extern ModeJudge judge_mode_alone;
