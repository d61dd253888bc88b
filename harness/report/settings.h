// The settings that a run tried, as a report shows them. Returned values belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// Adds a table that ranks the settings, and a conclusion. Adds nothing if the run tried no settings or is
// rejected.
void add_ranking(Document *doc, const Judgement *j);
void put_ranking(Json *root, const Judgement *j);
// The command that certifies the winning setting in a fresh run, or NULL if none won. `bundle` is this run's
// path.
const char *command_for_winner(const Judgement *j, const char *bundle);
