// A value with its interval, as JSON or as text. Text belongs to the arena.
#pragma once

#include "base/json.h"
#include "judge/stats.h"

// Writes an object with `field`, "low" and "high"; or null if there is no value.
void put_estimate(Json *parent, const char *key, const char *field, Estimate estimate);
// Such as "11.9-12.1"; NULL if there is no interval.
const char *short_interval(Arena *a, Estimate estimate, double scale);
// Such as "1.35 ms (1.28 to 1.41)"; NULL if there is no value.
const char *milliseconds_text(Arena *a, Estimate estimate);
