// How a stranger repeats a run, as far as its bundle shows that. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"

// The last is a `metalproof run`. Files have their bare names.
Strings repeat_commands(const Judgement *j);
// The hashes that those files must have, and whatever the commands can't say.
Strings repeat_remarks(const Judgement *j);
