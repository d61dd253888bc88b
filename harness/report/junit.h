// JUnit XML, which every CI system can show.
#pragma once

#include "compare/comparison.h"

// Borrowed, and any may be NULL.
typedef struct {
    const char *name; // among several
    const Judgement *judgement;
    const Comparison *comparison;
} JunitSuite;
typedef LIST(JunitSuite) JunitSuites;

// A test case for each check and each figure. It belongs to the arena.
const char *junit_report(Arena *a, JunitSuites runs);
