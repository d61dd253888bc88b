// The order in which the arms take their turns, so that none gains by going first or by following another.
#pragma once

#include <stddef.h>

// The number of rounds after which every arm has had every position, and every predecessor, equally often.
int balanced_rounds(size_t arms);
// Which arm runs at that position of that round, both counted from 0.
size_t balanced_arm(size_t arms, int round, size_t position);
