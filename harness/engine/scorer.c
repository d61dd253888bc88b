#include "engine/scorer.h"

const ScoreMode *mode_named(ScoreModes modes, const char *id) {
    EACH (mode, modes)
        if (equal(mode->id, id))
            return mode;
    return NULL;
}

void modes_add(Arena *a, ScoreModes *modes, ScoreMode mode) {
    if (!mode_named(*modes, mode.id))
        PUSH(a, *modes, mode);
}

ScoreModes grid_modes(Arena *a, Grid grid) {
    ScoreModes modes = {0};
    EACH (cell, grid)
        EACH (mode, cell->modes)
            modes_add(a, &modes, *mode);
    return modes;
}

BatchShape batch_shape(int rows) {
    if (rows <= MOST_FEW_ROWS)
        return rows == 1 ? ONE_ROW : FEW_ROWS;
    return rows % BATCH_TILE ? RAGGED_BATCH : WHOLE_BATCH;
}
