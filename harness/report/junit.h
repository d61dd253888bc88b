// JUnit XML, which every CI system can show.
#pragma once

#include "compare/comparison.h"

// One run's test suite. Its pointers are borrowed, and the name and the judgement may be NULL.
typedef struct {
    const char *name; // tells the suite apart when there are several
    const Judgement *judgement;
    const Comparison *comparison;
    bool alone; // the run has no history, so the comparison holds only its exit status
} JunitSuite;
typedef LIST(JunitSuite) JunitSuites;

// Returns the XML, with a test case for each check and each figure. The text belongs to the arena.
const char *junit_report(Arena *a, JunitSuites runs);
