// Files of saved logits, in llama.cpp's layout. They run to hundreds of megabytes, so they are read
// a position at a time and a bundle keeps only what is learnt of them.
#pragma once

#include "engine/scorer.h"

// What a bundle keeps of one. With a NULL hash, there was no file.
typedef struct {
    const char *sha256;
    double size, vocabulary;
    double perplexity; // NAN unless every position is finite
} Logits;

// A file on this machine, of which the logits are all that follows `offset`.
typedef struct {
    const char *path;
    long offset;
} LogitsFile;

// The positions that a mode scores: the second half of each chunk, but for its last token.
int scored_positions(const ScoreMode *mode);
double logits_size(const ScoreMode *mode, double vocabulary);
bool logits_are_whole(const Logits *logits, const ScoreMode *mode);

// A file that is missing or short is no error, and shows in *logits. The hash belongs to the arena.
bool logits_read(Arena *a, LogitsFile file, const ScoreMode *mode, Logits *logits, Error *err);

// How far one file is from another. Both figures are NAN if the files are not of one text.
typedef struct {
    double kld; // the mean KL divergence
    // Each position's mean is taken from its log-probabilities. This is the RMS difference of the token that
    // differs most, over the RMS of the base's own values.
    double error;
} Distance;

// Both files must be whole.
Distance logits_distance(LogitsFile base, LogitsFile other);
