// What `run --dry-run` prints.
#pragma once

#include "prepare/staging.h"
#include "render/document.h"

// Adds the schedule and the exact commands to the document, and also to `json`.
bool add_dry_run(Document *doc, Json *json, Staging *staging, Error *err);
