// Computes the figures. A median is taken over all kept samples, and its interval over the medians of the
// processes.
#pragma once

#include "judge/judgement.h"

// Fills in the judgement's workloads, from its observed trials.
void derive_figures(Judgement *j);
