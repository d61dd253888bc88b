// `correct` by the record's grid of kernels.
#pragma once

#include "judge/judgement.h"

// For a plan that scores every kernel. Fills in the judgement's kernels and its match.
void grid_check(Judgement *j, CheckResult *c);
// For a model whose logits are not the host's: doubts, unless the probes of its types pass at those shapes.
void grid_check_types(Judgement *j, CheckResult *c);
