// The untimed first run of llama-bench in an arm.
#pragma once

#include "collect/collector.h"

bool llama_warm_up(Collector *c, const Arm *arm, ProcessKind kind, Error *err);
