// The rules that a server adds to the checks `correct` and `pins`.
#pragma once

#include "judge/judgement.h"

void server_check_output(const Judgement *j, CheckResult *c);
void server_check_pins(const Judgement *j, CheckResult *c);
