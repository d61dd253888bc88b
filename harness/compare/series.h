// Which nights of a history belong together. A new night is sealed with the key of its series, and any other
// gets one here. No I/O. Results belong to the arena.
#pragma once

#include "compare/summary.h"

// Where two requests would share a plan's name, the later one's ends with this many digits of its id.
enum { REQUEST_MARK = 6 };

// What is known of a run's work from its plan and the hash of its model, which may be NULL.
Asked series_asked(Arena *a, const Record *record, const Plan *plan, const char *model);
// Gives a measured night that has no key the key of its work among `nights`, or else a new one.
void series_admit(Arena *a, Summaries nights, Summary *night);
// The measured night whose series a failed night or a new run joins; or NULL. Of nights that are equally
// likely, it is the first after `run` in time, or else the last.
const Summary *series_nearest(Summaries nights, const Summary *run);
// For two measured nights.
bool same_series(const Summary *one, const Summary *other);
// By their ids, or for a night that has none by what its manifest shows.
bool same_request(const Summary *one, const Summary *other);
// Whether their plans have the same name, apart from the digits of a request.
bool same_plain_name(const Summary *one, const Summary *other);
// Whether the harness named the plan, after a command or a model.
bool is_named_for_work(Arena *a, const Plan *plan);
