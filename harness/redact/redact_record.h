// Redaction of a whole record.
#pragma once

#include "redact/redact.h"

// Of the plan, only its `source` is left. Write the record and read it back to get a whole one.
void redact_record(Redactor *r, Record *record);
