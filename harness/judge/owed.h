// What the collector must score next. The checks themselves say so, as they meet what is missing.
#pragma once

#include "judge/judgement.h"

// The mode that must be scored next for that cell, or NULL if the record has settled it. *differs says how.
const ScoreMode *owed_mode(const Record *record, const GridCell *cell, bool *differs);
// Whether the plan's own model has logits of that shape that only its types' probes can explain.
bool owes_probes(const Record *record, BatchShape shape);
// What one of the record's modes still lacks. It points into the record, until a process is added.
Owed owed_for_mode(const Record *record, const ScoreMode *mode);
