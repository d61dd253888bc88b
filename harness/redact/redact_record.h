// Redaction of a whole record.
#pragma once

#include "redact/redact.h"

// Afterwards the record's plan is only its `source`: write the record and read it back.
void redact_record(Redactor *r, Record *record);
