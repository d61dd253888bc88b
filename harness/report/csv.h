// A run as CSV. Text belongs to the judgement's arena.
#pragma once

#include "judge/judgement.h"

// The three files of a bundle.
const char *results_csv(const Judgement *j);
const char *samples_csv(const Judgement *j);
// Whether such a file has the trial's first sample.
bool samples_csv_has(Arena *a, const char *csv, const Observed *trial);
const char *telemetry_csv(const Judgement *j);
// What `show` prints for a grid of kernels, which has no figures for results.csv.
const char *kernels_csv(const Judgement *j);
