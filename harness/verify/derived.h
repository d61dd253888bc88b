// Holding a bundle's data files against those that its record gives. They are compared as data, so
// a field or a column that either side lacks is no damage, unless the first release had it.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Fails with STATUS_EVIDENCE, naming the first difference.
bool check_data_file(Arena *a, const char *name, Bytes sealed, Bytes derived, Error *err);
