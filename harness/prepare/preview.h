// For --dry-run: where everything would be, worked out without touching another machine.
#pragma once

#include "prepare/staging.h"

// Fills the staging as staging_place_all would. Another machine's cache is written as $CACHE, and
// what is not downloaded yet is shown where it will be. `here` is this machine, open.
bool staging_preview(Staging *staging, const RunMachine *here, Error *err);
