// The order in which the arms take their turns, chosen so that no arm gains from going first, or from always
// following the same arm.
#pragma once

#include <stddef.h>

// The number of rounds after which every arm has had every position, and every predecessor, equally often.
int balanced_rounds(size_t arms);
// Returns the index of the arm that runs at `position` in `round`. All three count from 0.
size_t balanced_arm(size_t arms, int round, size_t position);
