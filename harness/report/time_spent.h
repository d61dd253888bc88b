// Where a run's wall time went.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// Adds nothing for an import.
void add_time_spent(Document *doc, const Judgement *j);
