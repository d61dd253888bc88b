#include "outputs/kernels/io/testing.h"

#include "collect/progress.h"
#include "engine/engine.h"
#include "outputs/kernels/cell.h"
#include "outputs/kernels/grid.h"
#include "outputs/kernels/kernels.h"
#include "outputs/logits/io/scoring.h"

#include <math.h>

bool kernels_read_model(const Staging *staging, GgufContents *contents) {
    *contents = (GgufContents){0};
    EACH (file, staging->models[0].files)
        if (!gguf_read(staging->setup->arena, file->path, contents))
            return false;
    return true;
}

static bool list_grid(Record *record, Staging *staging, Error *err) {
    (void)err;
    Arena *a = staging->setup->arena;
    const Scorer *scorer = scorer_of(&record->plan);
    if (scorer->grid) {
        record->grid = scorer->grid(a);
        record->modes = grid_modes(a, record->grid);
        return true;
    }
    GgufContents contents;
    record->grid = grid_of_types(a, kernels_read_model(staging, &contents) ? &contents : NULL);
    record->untested = contents.other_type;
    EACH (mode, record->modes)
        if (!mode->repeats)
            grid_add_attention(a, &record->grid, &contents, *mode, ATTENTION_TABLE);
    EACH (cell, record->grid)
        modes_add(a, &record->modes, LAST(cell->modes));
    return true;
}

static void judge_mode(Judgement *j, const ScoreMode *mode) {
    kernel_cell_judge_mode(j, mode);
}

bool kernels_take(Collector *c, Steps steps, Error *err) {
    const Record *record = c->record;
    Scorings scorings = {.collector = c, .judge_mode = judge_mode, .vocabulary = NAN};
    EACH (step, steps)
        while (has_scorers(c) && !c->is_full && (step->mode = pending_mode(record, step, &(bool){false}))) {
            show_step(record, "kernels %zu/%zu  %s", (size_t)(step->cell - record->grid.at) + 1,
                      record->grid.count, step->mode->id);
            if (!scoring_settle(&scorings, (Steps){.at = step, .count = 1}, err))
                return false;
        }
    return true;
}

const OutputIo kernels_io = {.prepare = list_grid, .take = kernels_take};
