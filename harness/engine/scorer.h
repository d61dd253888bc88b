// How an engine shows what it computes: by saving its logits for a fixed text. Results belong to the arena.
#pragma once

#include "engine/build.h"
#include "engine/expected_args.h"
#include "plan/plan.h"

// One way to compute. Each takes other kernels on the GPU, so each is scored by itself.
typedef struct {
    const char *id;
    const char *reference;                         // modes that share a CPU reference share this name
    int context, chunks;                           // tokens in a chunk of the text, and chunks
    int rows;                                      // tokens computed at once
    int sequences;                                 // chunks computed side by side
    const char *attention, *key_type, *value_type; // NULL for the engine's default
    const char *model;                             // the name of a generated one; NULL for the plan's own
    const char *repeats; // the id of the mode that this one scores again, after the last round; or NULL
    bool is_mixed;       // its model holds many kernels, so only its hash says anything
    bool is_kernel_test; // each of its logits comes straight from one kernel
} ScoreMode;
typedef LIST(ScoreMode) ScoreModes;

// One kernel at one shape.
typedef struct {
    const char *kernel, *shape;
    const char *row, *column, *table; // where it stands in the report
    ScoreModes modes;                 // the last decides, unless a mixed one before it has the host's hash
    Strings rests_on;                 // the kernels that its last model needs beside its own
} GridCell;
typedef LIST(GridCell) Grid;

// Metal has other kernels for each of these.
typedef enum { ONE_ROW, FEW_ROWS, RAGGED_BATCH, WHOLE_BATCH, BATCH_SHAPE_COUNT } BatchShape;
enum { MOST_FEW_ROWS = 8, BATCH_TILE = 32 };
BatchShape batch_shape(int rows);

// NULL if there is none.
const ScoreMode *mode_named(ScoreModes modes, const char *id);
// Adds the mode, unless its id is there already.
void modes_add(Arena *a, ScoreModes *modes, ScoreMode mode);
ScoreModes grid_modes(Arena *a, Grid grid);

// What a bundle keeps of one file of logits. With a NULL hash, the scorer left no file.
typedef struct {
    const char *sha256;
    double size, vocabulary;
    double perplexity; // NAN unless every position is finite
} Logits;

// How far one file of logits is from another. Both figures are NAN if the files are not of the same text.
typedef struct {
    double kld; // the mean KL divergence
    // The RMS difference of the token that differs most, over the RMS of the base's own values. Each
    // position's mean is subtracted from its log-probabilities first.
    double error;
} Distance;

// The scorer scores the second half of each chunk, but for its last token.
int positions_in_chunk(int context);
int scored_positions(const ScoreMode *mode);
// The bytes that the file has when it is whole.
double logits_size(const ScoreMode *mode, double vocabulary);
bool logits_are_whole(const Logits *logits, const ScoreMode *mode);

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
    // In place of `modes` and `unscored`, for a plan that has no model of its own: the kernels to test.
    Grid (*grid)(Arena *a);
    // A setting of the plan that changes what is computed and that scoring does not repeat, or NULL. `argv`
    // is that of a scorer that ran, or empty.
    const char *(*unscored)(Arena *a, const Plan *plan, Strings argv);
    Strings (*command)(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                       ScorePath path, const char *text, const char *logits);
    ExpectedArgs (*expected_args)(Arena *a, const Plan *plan, const ScoreMode *mode, ScorePath path);
} Scorer;
