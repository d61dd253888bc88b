// A launchd job that runs a command every day.
#pragma once

#include "base/text.h"

// The property list, which belongs to the arena. `folder` is the job's working folder, or NULL.
const char *launchd_job(Arena *a, const char *label, Strings argv, const char *folder, int hour, int minute);
