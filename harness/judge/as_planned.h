// The per-process tests of the check `same-work`. They ask whether a process was started as the plan says,
// and in the same way as its peers, which are the other processes that did the same work.
#pragma once

#include "judge/judgement.h"

extern Prover prove_arguments, prove_variables, prove_no_settings_file;
