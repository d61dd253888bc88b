// What is said about a comparison. Results belong to the arena.
#pragma once

#include "compare/comparison.h"
#include "render/document.h"

// Its outcome in one line.
const char *headline(Arena *a, const Comparison *c);
// The headline, and for a night of an incident also since when and why.
const char *night_headline(Arena *a, const Comparison *c);
// Only the figures that fell, and the notes that bear on the outcome.
void add_falls(Document *doc, const Comparison *c);
// The details, without the banner.
void add_changes(Document *doc, const Comparison *c);
// `text` goes on the banner.
void add_comparison(Document *doc, const Comparison *c, const char *text);
void put_comparison(Arena *a, Json *object, const Comparison *c);
const char *comparison_csv(Arena *a, const Comparison *c, Pairs origin);
// The headline of a night, with what weakens it if it is green.
const char *night_outcome_words(Arena *a, const Comparison *c);
