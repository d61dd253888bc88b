// Compares a run with a table of published figures, which are treated as exact. Returned values belong to the
// arena.
#pragma once

#include "compare/comparison.h"

Comparison compare_published(Arena *a, const Judgement *j);
// Returns the built-in table for the run's model and engine, or else the table in the run's plan, or NULL.
const Published *published_for(Arena *a, const Judgement *j);
