// How a plan for llama-server saves its logits.
#pragma once

#include "engine/scorer.h"

extern const Scorer server_scorer;
