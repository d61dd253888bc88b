// What `doctor` prints. Returned values belong to the preflight's arena.
#pragma once

#include "prepare/preflight.h"
#include "render/document.h"

// Counts the pieces of advice that `doctor` shows as failures: blockers, and faults of the shim.
size_t advice_failures(const Preflight *p);
Document advice_document(const Preflight *p, const char *plan, bool guest_examined);
// Returns the document as text, followed by the raw output that the advice is based on, for a bug report. The
// text is not redacted yet.
const char *advice_with_readings(const Preflight *p, const Document *doc);
