// What `doctor` prints. Results belong to the preflight's arena.
#pragma once

#include "prepare/preflight.h"
#include "render/document.h"

// How many of its findings stand in the way of a run.
size_t advice_failures(const Preflight *p);
Document advice_document(const Preflight *p, const char *plan, bool guest_examined);
// The document and every raw reading, for a bug report. The text is not redacted yet.
const char *advice_with_readings(const Preflight *p, const Document *doc);
