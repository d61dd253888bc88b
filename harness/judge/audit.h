// Whether a library does nothing but what a certifiable shim may.
#pragma once

#include "judge/finding.h"

// What in it is more than that, or NULL. Every slice of a universal library is read.
const Finding *audit_shim(Arena *a, Bytes library);
