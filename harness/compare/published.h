// A run against a published table, whose figures are taken as constants. Results belong to the arena.
#pragma once

#include "compare/comparison.h"

Comparison compare_published(Arena *a, const Judgement *j);
// The built-in table for the run's model and engine, or else its plan's own; NULL if there is neither.
const Published *published_for(Arena *a, const Judgement *j);
