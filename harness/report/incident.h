// Reports an incident as sentences and JSON. Returned values belong to the arena.
#pragma once

#include "compare/incident.h"

// Returns the UTC date on which the night's run began, as YYYY-MM-DD.
const char *night_date(Arena *a, const Summary *night);
// Returns the incident's cause in a few words.
const char *incident_cause(Arena *a, const Incident *incident);
// Lines that say when the incident began, what changed then, where the fault lies, and what has changed
// since. Set `cause_is_said` if a headline already gives the cause, and it will not be repeated.
Strings incident_lines(Arena *a, const Incident *incident, bool cause_is_said);
void put_incident(Arena *a, Json *object, const Incident *incident);
// Formats each difference as "what: before -> now".
Strings difference_lines(Arena *a, Differences differences);
// What the incident means for the user's own jobs, as a sentence with no full stop; or NULL if that is
// unknown.
const char *incident_meaning(Arena *a, const Incident *incident);
// How to undo the one change that can be the incident's cause; or NULL if there is no such change.
const char *incident_remedy(Arena *a, const Incident *incident);
