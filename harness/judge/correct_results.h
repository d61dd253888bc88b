// `correct` by the arms' results: what a command prints and writes, or what a server replies.
#pragma once

#include "judge/judgement.h"

// Reports all but a pass, and gives the finding that a pass would be. Lowers the judgement's match.
const Finding *outputs_check(Judgement *j, CheckResult *c);
