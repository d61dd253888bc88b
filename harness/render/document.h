// A report before it has a format. Views fill a document with plain text, and each renderer does
// its own escaping, so no view can forget to. Everything belongs to the document's arena.
#pragma once

#include "base/json.h"
#include "base/text.h"

typedef struct {
    Strings cells;
    const char *link;   // for the first cell, or NULL
    const Pairs *items; // or NULL. For each cell, its text again as items, each with its link or NULL
} TableRow;

typedef struct {
    Strings header;
    const char *align; // an 'l' or 'r' for each column
    LIST(TableRow) rows;
} Table;

typedef enum { BANNER, TITLE, HEADING, PARAGRAPH, BULLETS, TABLE, CODE, TILES, CHART, IMAGE } BlockKind;

typedef struct {
    BlockKind kind;
    const char *text;  // markup that chart.c made, for a chart; a file, for an image
    const char *label; // a banner's one word; a chart's or an image's caption
    Strings lines; // of bullets or code; for tiles, figure and caption in turn; for a legend, class and name
    Table *table;
    bool is_attached; // in plain text, no empty line comes before it
} Block;

typedef struct {
    Arena *arena;
    const char *title;
    LIST(Block) blocks;
    bool colour;  // for a terminal
    size_t width; // of that; 0 leaves each paragraph on one line
    // The same facts for programs, where the view has them.
    const Json *json;
    const char *csv;
} Document;

typedef enum { PLAIN, GOOD, DOUBTFUL, BAD } Tone;

void doc_add(Document *doc, Block block);
// One word, such as a verdict, and a sentence about it.
void doc_banner(Document *doc, const char *label, const char *text);
PRINTF(3, 4) void doc_text(Document *doc, BlockKind kind, const char *format, ...);
// Takes away the empty line before the last block.
void doc_attach(Document *doc);
// Adds nothing for no lines.
void doc_lines(Document *doc, BlockKind kind, Strings lines);
Table *doc_table(Document *doc, const char *align, Strings header);
// A NULL cell shows as a dash.
void table_row(Document *doc, Table *table, Strings cells);
// A copy that may leave the program; see base/withheld.h.
Document doc_without_withheld(const Document *doc);
// Of a verdict, a status or an outcome.
Tone tone_of(const char *word);

// These give NULL for NAN.
const char *figure_text(Arena *a, double value);
const char *ratio_text(Arena *a, double ratio);
const char *percent_text(Arena *a, double share);
const char *change_text(Arena *a, double ratio);
// "LOW to HIGH", or NULL if either is.
const char *range_text(Arena *a, const char *low, const char *high);

// For HTML, SVG and XML alike, in content or in a quoted attribute.
const char *xml_escaped(Arena *a, const char *text);

typedef const char *TextChange(Arena *a, const char *text);
// A copy in which `change` was applied to every text. It must take NULL.
Document doc_with_texts_changed(const Document *doc, TextChange *change);
