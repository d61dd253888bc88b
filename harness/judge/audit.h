// Inspects the shim's library, to check that it does no more than a certifiable shim may.
#pragma once

#include "judge/finding.h"

// The first thing in the library that a shim may not have, or NULL. Every slice of a universal
// library is read.
const Finding *audit_shim(Arena *a, Bytes library);
