// The provers of `same-work`: was a process started as the plan says, and as its peers were?
#pragma once

#include "judge/judgement.h"

extern Prover prove_arguments, prove_variables, prove_no_settings_file;
