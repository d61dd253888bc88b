// Gathering what `correct` judges: each arm's logits in each mode, and how far apart they are.
#pragma once

#include "collect/collector.h"

// Writes into the record what this release scores for its plan.
void collect_list_modes(Collector *c);
typedef enum { BEFORE_ROUNDS, AFTER_ROUNDS } ScoringTime;
bool collect_scores(Collector *c, ScoringTime time, Error *err);
// Probes the model's attention at the depth of the context, if the servers' probabilities there were not
// identical.
bool collect_context_probes(Collector *c, Error *err);
