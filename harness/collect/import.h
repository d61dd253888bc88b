// Results made by hand, as a record for the same judge. Each file is one process.
#pragma once

#include "bundle/record.h"

// `files` has the paths for each of the three arms. The record belongs to the arena.
bool import_files(Arena *a, const Strings files[CORE_ARM_COUNT], Record *record, Error *err);
