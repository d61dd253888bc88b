// JUnit XML, which every CI system can show.
#pragma once

#include "compare/comparison.h"

// A test case for each check and each figure. Either argument may be NULL. It belongs to the arena.
const char *junit_report(Arena *a, const Judgement *j, const Comparison *c);
