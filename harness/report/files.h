// Generates the files of a bundle that are derived from its record. They belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

#define RESULTS_NAME "results.json"

// The CSV files.
Contents table_files(const Judgement *j);
// The CSV files and results.json. `verify` derives these again and compares their data.
Contents data_files(const Judgement *j);
// The reports for people, whose wording and style may change in any release.
Contents page_files(const Judgement *j);
