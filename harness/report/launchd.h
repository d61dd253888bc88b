// A launchd job that runs a command every day.
#pragma once

#include "base/text.h"

// The property list, which belongs to the arena.
const char *launchd_job(Arena *a, const char *label, Strings argv, int hour, int minute);
