// The list of ways to check output. Each row is a folder beside this file, which defines output_NAME. A run
// prepares them in this order.
#include "judge/output_check.h"

#define OUTPUTS(ROW) ROW(results) ROW(logprobs) ROW(logits) ROW(kernels) ROW(context)

#define DECLARE(name) extern const OutputCheck output_##name;
#define ADDRESS(name) &output_##name,
OUTPUTS(DECLARE)
const OutputCheck *const output_checks[] = {OUTPUTS(ADDRESS) NULL};
