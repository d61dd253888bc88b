// The two questions that people bring: does the shim work here, and can the speeds be trusted?
#pragma once

#include "judge/judgement.h"

// Sets both answers from the checks and the verdict. `loosened` is what in the plan rules out a certificate.
void give_answers(Judgement *j, Findings loosened);
