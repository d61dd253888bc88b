// How an engine shows what it computes: by saving its logits for a fixed text. Results belong to the arena.
#pragma once

#include "engine/build.h"
#include "engine/planned.h"
#include "plan/plan.h"

// One way to compute. Each takes other kernels on the GPU, so each is scored by itself.
typedef struct {
    const char *id;
    const char *reference;                         // modes that share a CPU reference share this name
    int context, chunks;                           // tokens in a chunk of the text, and chunks
    int rows;                                      // tokens computed at once
    int sequences;                                 // chunks computed side by side
    const char *attention, *key_type, *value_type; // NULL for the engine's default
    // A file in the plan's folder of models; NULL for the plan's one model. Such a mode is settled by its
    // hash alone where that is the host's, and needs no CPU reference then.
    const char *model;
    const char *repeats; // the id of the mode that this one scores again, after the last round; or NULL
    bool is_mixed;       // its model holds many kernels, so only its hash says anything
} ScoreMode;
typedef LIST(ScoreMode) ScoreModes;

// One kernel at one shape.
typedef struct {
    const char *kernel, *shape;
    const char *row, *column, *table; // where it stands in the report
    ScoreModes modes;                 // each is scored only if those before it have settled nothing
} GridCell;
typedef LIST(GridCell) Grid;

// NULL if there is none.
const ScoreMode *mode_named(ScoreModes modes, const char *id);
// Adds the mode, unless its id is there already.
void modes_add(Arena *a, ScoreModes *modes, ScoreMode mode);
ScoreModes grid_modes(Arena *a, Grid grid);

typedef enum {
    ON_DEVICE,
    ON_CPU_FLOAT,   // the reference
    ON_CPU_ROUNDED, // with activations rounded to 8 bits, which shows how far sound paths can differ
} ScorePath;

// The text is this many tokens long at least, so no deeper context is scored.
enum { MAX_SCORED_CONTEXT = 2304 };

typedef struct {
    const char *text; // a compiled-in file
    // How the variables start that llama.cpp takes in place of flags. The modes know nothing of those.
    const char *flag_variables;
    // What a new run must score. A bundle keeps its own list, so these may change freely.
    ScoreModes (*modes)(Arena *a, const Plan *plan);
    Grid (*grid)(Arena *a); // in place of `modes` and `unscored`; or NULL
    // A setting of the plan that changes what is computed and that scoring does not repeat, or NULL. `argv`
    // is that of a scorer that ran, or empty.
    const char *(*unscored)(Arena *a, const Plan *plan, Strings argv);
    Strings (*command)(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                       ScorePath path, const char *text, const char *logits);
    Planned (*planned)(Arena *a, const Plan *plan, const ScoreMode *mode, ScorePath path);
} Scorer;
