// Reading and writing CSV. Results belong to the arena.
#pragma once

#include "base/text.h"

// Adds one record. NULL is an empty field.
void add_csv_row(Buffer *b, Strings fields);
// Formats a number as a field. Returns NULL, which is an empty field, for NAN.
const char *csv_number(Arena *a, double value);
// The fields of the record at *text, which is moved past it. Fields past the 200th are dropped.
Strings csv_next_row(Arena *a, const char **text);
