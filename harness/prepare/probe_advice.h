// The last part of the preflight: what the probes show of the shim and of the guest's device.
#pragma once

#include "judge/judgement.h"
#include "prepare/advice.h"

// `j` is a judgement of the record that holds the probes.
void preflight_probes(Preflight *p, const Judgement *j, Describe *describe);
