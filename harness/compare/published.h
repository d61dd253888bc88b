// A run against a published table, whose figures are taken as constants. Results belong to the arena.
#pragma once

#include "compare/comparison.h"

// The built-in table for this model, or else the plan's own; NULL if there is neither.
const Published *published_for(Arena *a, const Judgement *j);
Comparison compare_published(Arena *a, const Judgement *j);
