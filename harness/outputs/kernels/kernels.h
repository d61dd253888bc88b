// Checking output by kernel tests: tiny generated models, each of whose logits comes straight from one
// kernel. `run kernels` tests them all. Any other plan tests only the kernels that its model uses, and only
// if the guest's logits differ from the host's, or the host's from the CPU's.
#pragma once

#include "judge/judgement.h"

// Returns the first mode of step->cell that must still be scored, or NULL. Sets *differs to whether the
// evidence so far shows that the kernel is wrong.
const ScoreMode *pending_mode(const Record *record, const Step *step, bool *differs);

// Whether the cell tests the model's attention at the depth of that context.
bool tests_context(const GridCell *cell, int context);
// Reports to `c` each kernel test of attention, at this context size, that does not pass. Call it before the
// model's logits are checked. That check may set j->shapes_off_cpu, and these tests would then also ask for
// the CPU's logits at this context size.
void grid_check_context(Judgement *j, CheckResult *c, int context);
