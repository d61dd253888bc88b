// Turns results that a user collected by hand into a record, so that the same judge can read them. Each file
// is one process.
#pragma once

#include "bundle/record.h"

// `files` has the paths for each of the three arms. The record belongs to the arena.
bool import_files(Arena *a, const Strings files[CORE_ARM_COUNT], Record *record, Error *err);
