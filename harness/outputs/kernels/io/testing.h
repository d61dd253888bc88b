// Listing a plan's kernel tests, and running them.
#pragma once

#include "collect/pending.h"
#include "store/gguf.h"

// Reads the types of weight and the head sizes of the plan's model. Returns false if a GGUF header can't be
// read.
bool kernels_read_model(const Staging *staging, GgufContents *contents);
// Runs the kernel tests of each step's cell, until the judge needs nothing more for that cell.
bool kernels_take(Collector *c, Steps steps, Error *err);
