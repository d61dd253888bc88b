// Tables that put runs side by side. `compare` and a run of several models both use them. Returned values
// belong to the arena.
#pragma once

#include "compare/summary.h"
#include "render/document.h"

// One run in the table. Its pointers are borrowed.
typedef struct {
    const Summary *summary;
    const char *link; // or NULL
} TableEntry;
typedef LIST(TableEntry) TableEntries;

// A label for each run, made of the traits in which the runs differ, such as chip or model.
Strings labels_of(Arena *a, TableEntries entries);
// Adds a table and a chart for each workload, with a row for each run, labelled by what sets it apart.
void add_side_by_side_runs(Document *doc, TableEntries entries);
// Returns a whole document of what add_side_by_side_runs adds, with the same data as JSON and CSV.
Document table_document(Arena *a, TableEntries entries);
