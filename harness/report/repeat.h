// Instructions for repeating a run on another machine, as far as its bundle shows how. Returned values belong
// to the judgement's arena.
#pragma once

#include "judge/judgement.h"

// The commands to type, of which the last is a `metalproof run`. Files are named without their folders.
Strings repeat_commands(const Judgement *j);
// Sentences to go with the commands: the hashes that the files must have, and any steps to do by hand.
Strings repeat_remarks(const Judgement *j);
// Like shell_line, for words from a bundle, in which ~ stands for the home folder.
const char *line_to_paste(Arena *a, Strings words);
