// Decides which of the files that a command left behind (see Leftover) are compared as results.
#pragma once

#include "judge/judgement.h"

// A file that every reference run left with the same contents becomes a result of every process. A process
// that did not leave it gets the result "absent".
void leftovers_adopt(Judgement *j, Runs reference);
