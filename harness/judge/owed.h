// What the collector must score next. The checks themselves say so, as they meet what is missing.
#pragma once

#include "judge/judgement.h"

// The mode that must be scored next for that cell, or NULL if the record has settled it.
const ScoreMode *owed_mode(const Record *record, const GridCell *cell);
// What one of the record's modes still lacks. It points into the record, until a process is added.
Owed owed_for_mode(const Record *record, const ScoreMode *mode);
