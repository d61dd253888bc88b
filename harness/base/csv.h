// Reading and writing CSV. Returned values belong to the arena.
#pragma once

#include "base/text.h"

// Adds one record. NULL is an empty field.
void add_csv_row(Buffer *b, Strings fields);
// Formats a number as a field. Returns NULL, which is an empty field, for NAN.
const char *csv_number(Arena *a, double value);
// Parses one record, and advances *text (an in/out parameter) past it. Returns its first 200 fields.
Strings csv_next_row(Arena *a, const char **text);
