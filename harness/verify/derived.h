// Checks that a bundle's results.json and CSV files follow from its record. Returned values belong to the
// judgement's arena.
#pragma once

#include "judge/judgement.h"

#define DERIVED_NAMES "results.json results.csv samples.csv telemetry.csv README.md report.html chart.svg"

// What the bundle's sealed results.json claims, which may differ from this release's judgement.
typedef struct {
    int rules;
    const char *verdict;
    Strings unvouched; // the data files that differ from what this release would write
    const char *note;  // a sentence on how the sealing release counted samples differently; or NULL
} Claim;

// An edited file fails with STATUS_EVIDENCE. A bundle that was sealed under newer rules than this release
// knows fails with STATUS_INPUT.
bool derived_check(const Contents *contents, const Judgement *j, Claim *claim, Error *err);
