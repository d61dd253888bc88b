// `correct` by the record's grid of kernels.
#pragma once

#include "judge/judgement.h"

// For a plan that scores every kernel. Fills in the judgement's kernels and its match.
void grid_check(Judgement *j, CheckResult *c);
// For a model whose logits are not the host's: doubts, unless the probes of its types pass at those shapes.
void grid_check_types(Judgement *j, CheckResult *c);
// Whether the cell probes the model's attention at the depth of that context.
bool probes_context(const GridCell *cell, int context);
// Reports each such probe that does not pass. This must come before the model's logits are checked, since
// those would ask for the CPU's logits at that depth too.
void grid_check_context(Judgement *j, CheckResult *c, int context);
