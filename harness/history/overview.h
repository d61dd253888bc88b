// The report on one or more histories, which can be printed in any format. It belongs to the arena.
#pragma once

#include "history/fleet.h"
#include "render/document.h"

#define HISTORY_TITLE "metalproof history"
#define HISTORY_PAGE "trend.html"

Document history_document(Arena *a, const Fleet *fleet);
// Adds the report's JSON and CSV. This is a separate step because, for a long history, they take longer to
// make than all the rest.
void add_history_data(Document *doc, const Fleet *fleet);
// One line on the series that most needs attention, whose state goes in *state; or NULL if none does.
const char *fleet_alarm(Arena *a, const Fleet *fleet, const char **state);
