// Medians over all kept samples, and intervals over processes.
#pragma once

#include "judge/judgement.h"

// Fills in the judgement's workloads, from its observed trials.
void derive_figures(Judgement *j);
