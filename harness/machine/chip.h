// What a chip's name says about its GPU. Each function takes a name such as "Apple M4 Pro", or NULL.
#pragma once

#include <stdbool.h>

// The newest Apple GPU family that this release knows of.
enum { NEWEST_FAMILY = 1011 };

// Returns the chip's Apple GPU family, or 0 if it is not an Apple chip. For a chip that is newer than any we
// know, it sets *newer and returns NEWEST_FAMILY.
int chip_family(const char *chip, bool *newer);
// Whether llama.cpp can use its faster tensor kernels on this chip, as it can from the M5 on.
bool chip_has_tensor_path(const char *chip);
