// Running the probe in each arm. It is our own small program that prints what the Metal device claims.
#pragma once

#include "collect/collector.h"

// A probe that is already in the record is not run again.
bool collect_probes(Collector *c, Error *err);
