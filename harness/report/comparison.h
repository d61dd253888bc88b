// Reports a comparison as sentences, tables, JSON and CSV. Results belong to the arena.
#pragma once

#include "compare/comparison.h"
#include "render/document.h"

// Its outcome in one line.
const char *headline(Arena *a, const Comparison *c);
// The headline. For a night in an incident, it also says when the incident began and why.
const char *night_headline(Arena *a, const Comparison *c);
// Only the figures that fell, and the notes that bear on the outcome.
void add_falls(Document *doc, const Comparison *c);
// The details, without the banner.
void add_changes(Document *doc, const Comparison *c);
// Adds a banner with the outcome and `text`, then any incident, and then the details.
void add_comparison(Document *doc, const Comparison *c, const char *text);
void put_comparison(Arena *a, Json *object, const Comparison *c);
const char *comparison_csv(Arena *a, const Comparison *c, Pairs origin);
// A night's headline. If the night passed, adds any caveat: that its series is too noisy, or its speeds
// rough.
const char *night_outcome_words(Arena *a, const Comparison *c);
