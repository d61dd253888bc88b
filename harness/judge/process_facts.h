// What each process must show, and whether it did. Returned values belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

typedef enum { EXEMPT, MAY_BE_UNSAID, MUST_BE_PROVEN } Duty;

extern const char *const process_fact_names[PROCESS_FACT_COUNT];

// Returns how strictly the process must show the fact. If that is less than MUST_BE_PROVEN, *why gets the
// reason. `why` may be NULL.
Duty fact_duty(const Judgement *j, const ParsedProcess *seen, ProcessFact fact, const char **why);
// Fills in seen->facts. Every process of the judgement must already have been parsed with observe().
void facts_prove(const Judgement *j, ParsedProcess *seen);
// Reports to `c` every fact that its check requires and that some process has not proven.
void facts_report(const Judgement *j, CheckResult *c);
// Returns the finding for a fact that the process contradicts, or else for one that it does not show. Returns
// NULL if it has proven all that it must.
const Finding *first_unproven(const ParsedProcess *seen);
