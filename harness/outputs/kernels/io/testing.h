// Listing a plan's kernel tests, and running them.
#pragma once

#include "collect/pending.h"
#include "store/gguf.h"

// Reads what the plan's model holds. Returns false if a header can't be read.
bool kernels_read_model(const Staging *staging, GgufContents *contents);
// Scores the cell of each step until it is settled.
bool kernels_take(Collector *c, Steps steps, Error *err);
