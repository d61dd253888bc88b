// Which nights of a history belong together. Each measured night has the key of its series. A new run, or a
// night that failed, has none yet, and is matched to a series by what it was asked to do. Returned values
// belong to the arena.
#pragma once

#include "compare/summary.h"

// If two different requests would get the same plan name, the later request's name gets a suffix: this many
// digits of its request id.
enum { REQUEST_MARK = 6 };

// Finds a measured night of the series that `run`, a failed night or a new run, should join; or NULL. If
// several match equally well, it takes the first one after `run` in time, or else the last.
const Summary *series_nearest(Summaries nights, const Summary *run);
// Whether two nights are in the same series. Both must have been measured.
bool same_series(const Summary *one, const Summary *other);
// Whether two nights were asked to do the same thing. Their request ids decide that if they can be compared.
// Otherwise the work and the plan name in their manifests do.
bool same_request(const Summary *one, const Summary *other);
// Whether two nights' plans have the same name, ignoring any suffix of request id digits (see REQUEST_MARK).
bool same_plain_name(const Summary *one, const Summary *other);
