// `correct` for a grid of kernels. Each mode is judged by correct_logits.c; this only says which modes speak
// for which kernel.
#pragma once

#include "judge/judgement.h"

// Fills in the judgement's kernels, and reports to `c`.
void grid_check(Judgement *j, CheckResult *c);
// The mode that must be scored next for that cell, or NULL if the record has settled it.
const ScoreMode *grid_next_mode(Judgement *j, const GridCell *cell);
// Judges one mode only to set the judgement's `owed`.
void grid_judge_mode(Judgement *j, const ScoreMode *mode);
