// Puts a run's figures in context: how they compare with the published figures, how much time the VM adds,
// and how much memory the work needed. Each function adds nothing if the run is rejected, or has no such
// figures.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// Adds a table and charts of the run's speed-ups and shares of the host, beside the published ones.
void add_beside_published(Document *doc, const Judgement *j);
// Whether add_beside_published would add anything. It needs a figure from the unlocked VM.
bool can_be_beside_published(const Judgement *j);
// Adds the published figures as one sentence, for the summary at the end of a run.
void add_published_briefly(Document *doc, const Judgement *j);
// Adds a paragraph on the VM's extra time per generated token, and on the memory that was used and needed.
void add_costs(Document *doc, const Judgement *j);
