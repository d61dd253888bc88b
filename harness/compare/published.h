// A run against a published table, whose figures are taken as constants. Results belong to the arena.
#pragma once

#include "compare/comparison.h"

Comparison compare_published(Arena *a, const Judgement *j);
