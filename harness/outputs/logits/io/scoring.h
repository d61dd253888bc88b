// Running the scorer: each arm saves its logits in a mode, and we measure how far apart the files are.
#pragma once

#include "collect/pending.h"
#include "outputs/logits/scores.h"

// What several calls of scoring_settle share. The collector is borrowed.
typedef struct {
    Collector *collector;
    ModeJudge *judge_mode; // says what a mode still needs
    double vocabulary;     // the vocabulary's size, for estimating disk space; NAN until a file is read
} Scorings;

// Whether the build has its scorer in every arm.
bool has_scorers(const Collector *c);
// Runs scorers and compares their logits, until the judge needs nothing more for any of the steps' modes.
bool scoring_settle(Scorings *scorings, Steps modes, Error *err);
