// Judges one cell of the grid, which is one kernel at one shape: whether its kernel test ran, and whether the
// error is more than rounding. Returned values belong to the judgement.
#pragma once

#include "judge/judgement.h"

typedef struct {
    CellResult result;
    const ScoreMode *next;   // the first of the cell's modes that has yet to be scored, or NULL
    const ScoreMode *broken; // a mixed mode that only one arm could run, or that was not finite; or NULL
    CellResult of_broken;    // the result of the `broken` mode
} SettledCell;

SettledCell kernel_cell_settle(Judgement *j, const GridCell *cell);
// Judges one of a cell's modes. If evidence for it is missing, this also adds a pending step to the
// judgement.
CellResult kernel_cell_judge_mode(Judgement *j, const ScoreMode *mode);
