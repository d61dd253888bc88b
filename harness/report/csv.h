// A run as CSV. Text belongs to the arena.
#pragma once

#include "compare/summary.h"

// A table whose rows end with the columns that say which run they are from.
typedef struct {
    Buffer text;
    Strings origin; // the identifying columns to append, which are those that the table does not already have
} RunsCsv;

RunsCsv runs_csv_begin(Arena *a, const char *columns);
void runs_csv_add(RunsCsv *csv, Strings fields, Pairs origin);

// results_csv, samples_csv and telemetry_csv make a bundle's three CSV files. `name` is the bundle's name, or
// NULL for DATE-PLAN.
const char *results_csv(const Judgement *j, const char *name);
const char *samples_csv(const Judgement *j);
// Whether `csv`, the text of a samples.csv, has a row for the trial's first sample.
bool samples_csv_has(Arena *a, const char *csv, const ParsedProcess *trial);
const char *telemetry_csv(const Judgement *j);
// The CSV that `show` prints for a run of kernel tests. Such a run has no speeds to put in results.csv.
const char *kernels_csv(const Judgement *j, const char *name);
