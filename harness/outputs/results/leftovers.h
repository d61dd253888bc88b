// Which of a command's leftovers are results.
#pragma once

#include "judge/judgement.h"

// Each that every reference run left alike becomes a result of every process, even of one that lacks it.
void leftovers_adopt(Judgement *j, Runs reference);
