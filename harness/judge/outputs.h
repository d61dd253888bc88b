// `correct` by what the arms print, for every engine that saves no logits.
#pragma once

#include "judge/judgement.h"

// Reports, pass included, and sets the judgement's match.
void check_outputs(Judgement *j, CheckResult *c);
