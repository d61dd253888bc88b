// What each process must show, and whether it did. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

typedef enum { EXEMPT, MAY_BE_UNSAID, MUST_BE_PROVEN } Duty;

extern const char *const process_fact_names[PROCESS_FACT_COUNT];

// *why, unless NULL, gets the reason for anything less than MUST_BE_PROVEN.
Duty fact_duty(const Judgement *j, const ParsedProcess *seen, ProcessFact fact, const char **why);
// Sets the facts of one process. The judgement's other processes must all be observed by then.
void facts_prove(const Judgement *j, ParsedProcess *seen);
// Reports each fact of each process that belongs to the check, unless it is proven.
void facts_report(const Judgement *j, CheckResult *c);
// A refuted fact of the process, or else one that is unknown; NULL if it has proven all that it owes.
const Finding *first_unproven(const ParsedProcess *seen);
