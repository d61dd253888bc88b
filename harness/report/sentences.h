// A template for each reason, in static storage. These stand for the parts of a finding:
//   {who} {other}   its two subjects            {why}   the sentence of its cause
//   {a} to {d}      its texts; {a:hash} is cut   {0} to {3}   its numbers
// A number may have a style: size, time, family, kld, figure, change, whole, tenths, or s for a plural.
#pragma once

#include "judge/reasons.h"

extern const char *const sentences[REASON_COUNT];
