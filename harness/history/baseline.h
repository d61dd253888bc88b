// Each night of a history against the nights before it. No I/O.
#pragma once

#include "compare/comparison.h"

// One comparison for each night, oldest first. They belong to the arena and borrow from the nights.
Comparison *compare_history(Arena *a, Summaries nights, double margin);
