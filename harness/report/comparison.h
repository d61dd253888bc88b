// Reports a comparison as sentences, tables, JSON and CSV. Returned values belong to the arena.
#pragma once

#include "compare/comparison.h"
#include "render/document.h"

// Returns the comparison's outcome in one line.
const char *headline(Arena *a, const Comparison *c);
// Like night_outcome_words, but for a night in an incident it also says when the incident began and why.
const char *night_headline(Arena *a, const Comparison *c);
// Adds only the figures that fell, and the notes that bear on the outcome.
void add_falls(Document *doc, const Comparison *c);
// Adds the details of the comparison: what changed in the set-up, the table of figures, and the notes.
void add_changes(Document *doc, const Comparison *c);
// Adds a banner with the outcome and `text`, then any incident, and then the details.
void add_comparison(Document *doc, const Comparison *c, const char *text);
void put_comparison(Arena *a, Json *object, const Comparison *c);
const char *comparison_csv(Arena *a, const Comparison *c, Pairs origin);
// Returns the headline for a night. If the night passed, it also mentions that the series is too noisy or the
// speeds have been rough, where that is so.
const char *night_outcome_words(Arena *a, const Comparison *c);
