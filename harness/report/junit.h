// JUnit XML, which every CI system can show.
#pragma once

#include "compare/comparison.h"

// Borrowed. The name and the judgement may be NULL.
typedef struct {
    const char *name; // among several
    const Judgement *judgement;
    const Comparison *comparison;
    bool alone; // the comparison is only the run's status, against no history
} JunitSuite;
typedef LIST(JunitSuite) JunitSuites;

// A test case for each check and each figure. It belongs to the arena.
const char *junit_report(Arena *a, JunitSuites runs);
