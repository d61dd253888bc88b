// Which nights of a history belong together. Each measured night has the key of its series. A new run, or a
// night that failed, has none yet, and is matched to a series by what it was asked to do. Results belong to
// the arena.
#pragma once

#include "compare/summary.h"

// Where two requests would share a plan's name, the later one's ends with this many digits of its id.
enum { REQUEST_MARK = 6 };

// The measured night whose series a failed night or a new run joins; or NULL. Of nights that are equally
// likely, it is the first after `run` in time, or else the last.
const Summary *series_nearest(Summaries nights, const Summary *run);
// For two measured nights.
bool same_series(const Summary *one, const Summary *other);
// By their ids, or for a night that has none by what its manifest shows.
bool same_request(const Summary *one, const Summary *other);
// Whether their plans have the same name, apart from the digits of a request.
bool same_plain_name(const Summary *one, const Summary *other);
