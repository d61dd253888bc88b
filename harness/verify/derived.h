// A bundle's results.json and CSV files, held against its record. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

#define DERIVED_NAMES "results.json results.csv samples.csv telemetry.csv README.md report.html chart.svg"

// What a bundle's own files say of it.
typedef struct {
    int rules;
    const char *verdict;
    Strings unvouched; // the data files that today's judge would not have written
    const char *note;  // on how its release counted otherwise; or NULL
} Claim;

// An edited file fails with STATUS_EVIDENCE, and later rules with STATUS_INPUT.
bool derived_check(const Contents *contents, const Judgement *j, Claim *claim, Error *err);
