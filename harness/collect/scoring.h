// Gathering what `correct` judges: each arm's logits in each mode, and how far apart they are.
#pragma once

#include "collect/collector.h"

bool collect_scores(Collector *c, Error *err);
