// Redaction must never change a result. So the record is judged before and after, and the two must agree.
#pragma once

#include "redact/redact.h"

// Redacts a copy of the record. If a program's outputs lose some text, each first gets a digest, so that the
// judge can still tell them apart. If a heuristic removes text that the judge needs, that text is kept after
// all. Returns false if the judgement still changes. The copy belongs to the redactor's arena, and only the
// `source` field of its plan is set.
bool redact_harmlessly(Redactor *redactor, const Record *record, Record *redacted);
