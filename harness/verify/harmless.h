// Redaction must never change a result. So the record is judged before and after, and the two must agree.
#pragma once

#include "redact/redact.h"

// Redacts a copy of the record. Results that lose some text are first given digests, by which the judge still
// tells them apart. If a guess at something private removes text that the judge needs, that text is spared.
// Returns false if even that is not enough. The copy belongs to the redactor's arena; see redact_record.h for
// its plan.
bool redact_harmlessly(Redactor *redactor, const Record *record, Record *redacted);
