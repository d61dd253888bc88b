// The two questions that people bring: does the shim work here, and can the speeds be trusted?
#pragma once

#include "judge/judgement.h"

// Sets j->works and j->speeds from the checks and the verdict. `loosened` lists the plan's settings that rule
// out a certificate, such as a raised limit.
void give_answers(Judgement *j, Findings loosened);
