// A scorer is a program that saves a model's logits for a fixed text, so that the output of two arms can be
// compared. Returned values belong to the arena.
#pragma once

#include "engine/build.h"
#include "engine/expected_args.h"
#include "plan/plan.h"

// A mode is one way to compute the logits, such as a batch size. Each mode uses different GPU kernels, so
// each is scored separately.
typedef struct {
    const char *id;
    const char *reference; // modes that share a CPU reference share this name
    int context, chunks;   // the tokens in each chunk of text, and the number of chunks
    int rows;              // tokens computed at once
    int sequences;         // chunks computed side by side
    const char *attention, *key_type, *value_type; // NULL for the engine's default
    const char *model;   // the file name of a generated model; NULL for the plan's own model
    const char *repeats; // the id of the mode that this one scores again, after the last round; or NULL
    // The model uses many kernels. If its logits equal the host's, all of those kernels pass at once. If they
    // differ, that does not show which kernel is at fault.
    bool is_mixed;
    bool is_kernel_test; // each of its logits comes straight from one kernel
} ScoreMode;
typedef LIST(ScoreMode) ScoreModes;

// A cell of the grid of kernel tests: one kernel at one shape, such as Q4_K weights at 4 rows.
typedef struct {
    const char *kernel, *shape;
    const char *row, *column, *table; // where it stands in the report
    // The last mode is the kernel test. It is skipped if a mixed mode before it gives exactly the host's
    // logits.
    ScoreModes modes;
    Strings rests_on; // the other kernels that the kernel test's model also uses
} GridCell;
typedef LIST(GridCell) Grid;

// Metal uses different kernels for these classes of batch size. A batch of more than MOST_FEW_ROWS rows is
// "whole" if its size is a multiple of BATCH_TILE, and otherwise "ragged".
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
    // The relative error of the worst token in the vocabulary: the RMS of its differences over all positions,
    // divided by the RMS of the base file's values. Each position's mean is first subtracted from its
    // log-probabilities.
    double error;
} Distance;

// The scorer scores the second half of each chunk, except for the chunk's last token.
int positions_in_chunk(int context);
int scored_positions(const ScoreMode *mode);
// The size in bytes of a complete file of logits.
double logits_size(const ScoreMode *mode, double vocabulary);
bool logits_are_whole(const Logits *logits, const ScoreMode *mode);

typedef enum {
    ON_DEVICE,
    ON_CPU_FLOAT,   // the reference
    ON_CPU_ROUNDED, // activations rounded to 8 bits, to show how far correct results can differ
} ScorePath;

// The scorer's text is only known to be this many tokens long, so no longer context is scored.
enum { MAX_SCORED_CONTEXT = 2304 };

typedef struct {
    const char *text; // a compiled-in file
    // The prefix of the environment variables that llama.cpp reads in place of flags. The modes do not take
    // those variables into account.
    const char *flag_variables;
    // The modes that a new run must score. A bundle keeps its own list, so changing these does not affect old
    // bundles.
    ScoreModes (*modes)(Arena *a, const Plan *plan);
    // Returns the kernels to test. A plan with no model of its own uses this hook instead of `modes` and
    // `unscored`.
    Grid (*grid)(Arena *a);
    // Returns a setting of the plan that changes what is computed but that the scorer does not apply, or
    // NULL. `argv` is the command line of a scorer that ran, or is empty.
    const char *(*unscored)(Arena *a, const Plan *plan, Strings argv);
    Strings (*command)(Arena *a, const Plan *plan, const StagedBuild *build, const ScoreMode *mode,
                       ScorePath path, const char *text, const char *logits);
    ExpectedArgs (*expected_args)(Arena *a, const Plan *plan, const ScoreMode *mode, ScorePath path);
} Scorer;
