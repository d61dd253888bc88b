// Asking a server for the probabilities behind the replies that differ.
#pragma once

#include "collect/collector.h"

bool collect_logprobs(Collector *c, Error *err);
