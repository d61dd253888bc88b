// What a run's figures mean: how they stand beside the published ones, what the VM costs, and how much memory
// the work needed. Each function adds nothing if the run is rejected, or has no such figures.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// A table and a chart of the run's speed-ups and shares of the host, beside the published ones.
void add_beside_published(Document *doc, const Judgement *j);
// The published figures in one sentence, for the end of a run.
void add_published_briefly(Document *doc, const Judgement *j);
// The time that the VM adds to each token, and the memory.
void add_costs(Document *doc, const Judgement *j);
