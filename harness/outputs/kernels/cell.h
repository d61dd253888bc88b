// One kernel at one shape: whether it ran, and whether its probe shows more than rounding. Results belong to
// the judgement.
#pragma once

#include "judge/judgement.h"

typedef struct {
    CellResult result;
    const ScoreMode *next;   // that the record lacks, or NULL
    const ScoreMode *broken; // a mixed mode that only one arm could run, or that was not finite; or NULL
    CellResult of_broken;    // what came of that model
} SettledCell;

SettledCell kernel_cell_settle(Judgement *j, const GridCell *cell);
// Judges one of a cell's modes, which also finds that mode's pending step.
CellResult kernel_cell_judge_mode(Judgement *j, const ScoreMode *mode);
