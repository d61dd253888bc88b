// The order of the arms within each round.
#pragma once

#include <stddef.h>

// Rounds after which every arm has had every place and every predecessor equally often.
int balanced_rounds(size_t arms);
// Which arm runs at `place` of `round`, both counted from 0.
size_t balanced_arm(size_t arms, int round, size_t place);
