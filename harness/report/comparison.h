// What is said about a comparison. Results belong to the arena.
#pragma once

#include "compare/comparison.h"
#include "report/document.h"

// Its outcome in one line.
const char *headline(Arena *a, const Comparison *c);
// Each as "what: before -> now".
Strings difference_lines(Arena *a, Differences differences);
void add_comparison(Document *doc, const Comparison *c);
void put_comparison(Arena *a, Json *object, const Comparison *c);
