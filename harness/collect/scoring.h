// Gathering what `correct` judges: each arm's logits in each mode, and how far apart they are.
#pragma once

#include "collect/collector.h"

// Writes into the record what this release scores for its plan.
void collect_list_modes(Collector *c);
typedef enum { BEFORE_ROUNDS, AFTER_ROUNDS } ScoringTime;
bool collect_scores(Collector *c, ScoringTime time, Error *err);
