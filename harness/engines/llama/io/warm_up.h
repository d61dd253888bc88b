// Runs llama-bench once in an arm, untimed, so that its shaders are compiled before the trials.
#pragma once

#include "collect/collector.h"

bool llama_warm_up(Collector *c, const Arm *arm, ProcessKind kind, Error *err);
