// The judge: a pure function from a record to figures, checks and a verdict.
#pragma once

#include "judge/judgement.h"

Judgement judge(Arena *a, const Record *record);
