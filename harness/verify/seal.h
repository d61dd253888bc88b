// Turns a record into a sealed bundle. Everything belongs to the arena.
#pragma once

#include "redact/redact.h"
#include "verify/bundle.h"

// Redacts the record, reads it back, and judges it as a reader would. Nothing is written yet.
bool bundle_make(Arena *a, Redactor *redactor, Record *record, Bundle *bundle, Error *err);
// Adds the derived files and the sums, and writes the bundle at `out`.
bool bundle_seal(Arena *a, Bundle *bundle, const char *out, Error *err);
// Makes every derived file and the sums afresh. Any signature must then be replaced.
void bundle_derive(Arena *a, Bundle *bundle);
