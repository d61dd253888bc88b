// Checking output by kernel tests: tiny generated models, each of whose logits comes straight from one
// kernel. `run kernels` tests them all. Any other plan tests those of its model, if its logits are not the
// host's.
#pragma once

#include "judge/judgement.h"

// The first of the cell's modes that must still be scored, or NULL. *differs says that the kernel is wrong.
const ScoreMode *pending_mode(const Record *record, const Step *step, bool *differs);

// Whether the cell tests the model's attention at the depth of that context.
bool tests_context(const GridCell *cell, int context);
// Reports each kernel test of attention at that context that does not pass. Call this before the model's
// logits are checked, since that check can make these tests ask for the CPU's logits at that depth too.
void grid_check_context(Judgement *j, CheckResult *c, int context);
