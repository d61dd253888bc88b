// What the output check still needs, for the collector to get. Only the processes that bear on a question are
// judged.
#pragma once

#include "judge/judgement.h"

typedef enum { NO_PROBES_DUE, PROBE_THE_GUEST, PROBE_THE_HOST_TOO } ProbeNeed;

// Which probes a model's logits at that shape call for.
ProbeNeed pending_probes(const Record *record, BatchShape shape);
// The first of the cell's modes that must still be scored, or NULL. *differs says that the kernel is wrong.
const ScoreMode *pending_mode(const Record *record, const GridCell *cell, ProbeNeed need, bool *differs);
// The next step for one mode. `need` matters only for a probe.
Pending pending_for_mode(const Record *record, const ScoreMode *mode, ProbeNeed need);
