#include "engine/scorer.h"

#include <math.h>
#include <stdint.h>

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

int positions_in_chunk(int context) {
    return context - 1 - context / 2;
}

int scored_positions(const ScoreMode *mode) {
    return mode->chunks * positions_in_chunk(mode->context);
}

// The file has a header, the token ids, and one row for each scored position. outputs/logits/io/file.c reads
// this format of llama.cpp's.
double logits_size(const ScoreMode *mode, double vocabulary) {
    enum { HEADER_BYTES = 20 };
    double row = 2 * sizeof(float) + sizeof(uint16_t) * 2 * ceil(vocabulary / 2);
    return (int)HEADER_BYTES + (double)sizeof(int32_t) * mode->chunks * mode->context +
           scored_positions(mode) * row;
}

bool logits_are_whole(const Logits *logits, const ScoreMode *mode) {
    return logits->sha256 && logits->vocabulary > 1 && logits->size == logits_size(mode, logits->vocabulary);
}
