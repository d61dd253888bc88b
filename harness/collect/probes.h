// Asking the device what it claims: stock, under the shim, and under the shim with a bad setting.
#pragma once

#include "collect/collector.h"

bool collect_probes(Collector *c, Error *err);
