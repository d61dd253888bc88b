// Running the scorer: each arm saves its logits in a mode, and we measure how far apart the files are.
#pragma once

#include "collect/pending.h"
#include "outputs/logits/scores.h"

// What several calls of scoring_settle share. The collector is borrowed.
typedef struct {
    Collector *collector;
    ModeJudge *judge_mode; // says what a mode still needs
    double vocabulary;     // start with NAN; the first file shows it, and so how much disk the next will take
} Scorings;

// Whether the build has its scorer in every arm.
bool has_scorers(const Collector *c);
// Scores the modes of those steps until the judge wants no more of them.
bool scoring_settle(Scorings *scorings, Steps modes, Error *err);
