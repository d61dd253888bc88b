// What is said about histories, in every format. It belongs to the arena.
#pragma once

#include "history/fleet.h"
#include "render/document.h"

#define HISTORY_TITLE "metalproof history"
#define HISTORY_PAGE "trend.html"

Document history_document(Arena *a, const Fleet *fleet);
// Its JSON and CSV, which for a long history cost more than all the rest.
void add_history_data(Document *doc, const Fleet *fleet);
