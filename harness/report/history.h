// What is said about a history, in every format. It belongs to the arena.
#pragma once

#include "compare/comparison.h"
#include "report/document.h"

// `comparisons` has one entry for each night.
Document history_document(Arena *a, Summaries nights, const Comparison *comparisons);
