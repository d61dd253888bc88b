// What a chip's name says about its GPU. Each takes a name such as "Apple M4 Pro", or NULL.
#pragma once

#include <stdbool.h>

// The newest Apple GPU family that this release knows of.
enum { NEWEST_FAMILY = 1011 };

// Its Apple GPU family, or 0 if the name is no Apple chip's. *newer is set for a chip that is newer
// than any we know, which gets NEWEST_FAMILY.
int chip_family(const char *chip, bool *newer);
// Whether llama.cpp has tensor kernels for it.
bool chip_has_tensor_path(const char *chip);
