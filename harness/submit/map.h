// The tables of the index: a grid of chips against macOS versions, and the speeds of one model.
#pragma once

#include "report/table.h"

// One line of a cell. Strings are borrowed, and any but the text may be NULL.
typedef struct {
    const char *chip, *host_os, *guest_os, *text, *link;
} MapMark;
typedef LIST(MapMark) MapMarks;

// Adds the grid. Within a cell, the marks keep the order in which they are given.
void map_add_grid(Document *doc, MapMarks marks);
// Adds a table of speeds. The runs must all be of the same model and engine.
void map_add_speeds(Document *doc, TableEntries runs);
