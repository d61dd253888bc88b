// Any runs side by side: the one view of `compare`, and of a run of several models.
// Results belong to the arena.
#pragma once

#include "compare/summary.h"
#include "render/document.h"

// Borrowed.
typedef struct {
    const Summary *summary;
    const char *link; // or NULL
} TableEntry;
typedef LIST(TableEntry) TableEntries;

// Such as "11.9-12.1"; NULL if there is no interval.
const char *short_interval(Arena *a, Estimate estimate, double scale);
// What sets each run apart from the others.
Strings labels_of(Arena *a, TableEntries entries);
// A table and a chart for each workload, with a row for each run, labelled by what sets it apart.
void add_side_by_side_runs(Document *doc, TableEntries entries);
// The same tables as a document, with their JSON and CSV.
Document table_document(Arena *a, TableEntries entries);
