// Which kernels `run kernels` tests. The grid belongs to the arena.
#pragma once

#include "engine/scorer.h"

Grid grid_of_every_kernel(Arena *a);
