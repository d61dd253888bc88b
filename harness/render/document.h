// A report before it has a format. Callers fill a document with plain text, and each renderer does its own
// escaping, so no caller can forget to. Everything belongs to the document's arena.
#pragma once

#include "base/json.h"
#include "base/text.h"

typedef struct {
    Strings cells;
    const char *link; // for the first cell, or NULL
    // NULL, or a list for each cell. HTML and Markdown show the list instead of the cell's text. In each
    // pair, the key is a line of text and the value is its link or NULL.
    const Pairs *items;
} TableRow;

typedef struct {
    Strings header;
    const char *align; // an 'l' or 'r' for each column
    LIST(TableRow) rows;
} Table;

typedef enum { BANNER, TITLE, HEADING, PARAGRAPH, BULLETS, TABLE, CODE, TILES, CHART, IMAGE } BlockKind;

typedef struct {
    BlockKind kind;
    // The block's text. For a CHART it is SVG from report/chart.c, and for an IMAGE it is a file's name.
    const char *text;
    const char *label; // a banner's one word; a chart's or an image's caption
    // The lines of BULLETS or CODE. For TILES, figures alternate with their captions. For a CHART's legend,
    // CSS classes alternate with names.
    Strings lines;
    Table *table;
    bool is_attached; // in plain text, no empty line comes before it
} Block;

typedef struct {
    Arena *arena;
    const char *title;
    LIST(Block) blocks;
    bool colour;  // whether to use a terminal's colours
    size_t width; // the terminal's width; 0 leaves each paragraph on one line
    // The same facts as JSON and CSV, for programs to read. NULL if the document's maker gave none.
    const Json *json;
    const char *csv;
} Document;

typedef enum { PLAIN, GOOD, DOUBTFUL, BAD } Tone;

void doc_add(Document *doc, Block block);
// Adds a banner. `label` is one word, such as a verdict, and `text` is a sentence about it.
void doc_banner(Document *doc, const char *label, const char *text);
PRINTF(3, 4) void doc_text(Document *doc, BlockKind kind, const char *format, ...);
// Takes away the empty line before the last block.
void doc_attach(Document *doc);
// Adds a block of lines, unless `lines` is empty.
void doc_lines(Document *doc, BlockKind kind, Strings lines);
Table *doc_table(Document *doc, const char *align, Strings header);
// A NULL cell shows as a dash.
void table_row(Document *doc, Table *table, Strings cells);
// A copy with the withheld values (secrets) removed, which is safe to print or send. See base/withheld.h.
Document doc_without_withheld(const Document *doc);
// The tone, and so the colour, of a word that names a verdict, a status or an outcome. PLAIN for any other.
Tone tone_of(const char *word);

// These format a number for a report. They return NULL for NAN.
const char *figure_text(Arena *a, double value);
const char *ratio_text(Arena *a, double ratio);
const char *percent_text(Arena *a, double share);
const char *change_text(Arena *a, double ratio);
// "LOW to HIGH", or NULL if either end is NULL.
const char *range_text(Arena *a, const char *low, const char *high);

// Escapes text for HTML, SVG or XML, whether in content or in a quoted attribute.
const char *xml_escaped(Arena *a, const char *text);

typedef const char *TextChange(Arena *a, const char *text);
// Returns a copy with `change` applied to the title, the blocks' texts, lines and cells, the JSON and the
// CSV. Labels and links are not changed. `change` must accept NULL.
Document doc_with_texts_changed(const Document *doc, TextChange *change);
