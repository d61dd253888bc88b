// Checking the model's server at the far end of a context.
#pragma once

#include "collect/collector.h"

// Sets the record's context, and stages the servers that it needs. Everything else must be staged.
bool context_prepare(Record *record, Staging *staging, Error *err);
bool collect_context(Collector *c, Error *err);
