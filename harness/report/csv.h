// The three CSV files of a bundle. Text belongs to the judgement's arena.
#pragma once

#include "judge/judgement.h"

const char *results_csv(const Judgement *j);
const char *samples_csv(const Judgement *j);
const char *telemetry_csv(const Judgement *j);
