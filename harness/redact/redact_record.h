// Redaction of a whole record.
#pragma once

#include "redact/redact.h"

// Redacts the record in place. Afterwards only the `source` field of its plan is set. To get a complete plan
// again, write the record and read it back.
void redact_record(Redactor *r, Record *record);
