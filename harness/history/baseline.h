// Compares each night of a history with the nights before it. No I/O.
#pragma once

#include "compare/comparison.h"

// Returns an array with one comparison for each night, oldest first. It belongs to the arena and borrows from
// the nights.
Comparison *compare_history(Arena *a, Summaries nights, double margin);
