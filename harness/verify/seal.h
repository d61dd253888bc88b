// Making a bundle of a record. Everything belongs to the arena.
#pragma once

#include "redact/redact.h"
#include "verify/bundle.h"

// Redacts the record, judges it as a reader would, and writes the bundle at `out`.
bool bundle_seal(Arena *a, Redactor *redactor, Record *record, const char *out, Bundle *bundle, Error *err);
// Makes every derived file and the sums afresh. Any signature must then be replaced.
void bundle_derive(Arena *a, Bundle *bundle);
