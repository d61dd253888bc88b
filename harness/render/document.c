#include "render/document.h"

#include "base/encoding.h"
#include "base/withheld.h"

#include <math.h>
#include <string.h>

void doc_add(Document *doc, Block block) {
    PUSH(doc->arena, doc->blocks, block);
}

void doc_banner(Document *doc, const char *label, const char *text) {
    doc_add(doc, (Block){.kind = BANNER, .label = label, .text = text});
}

void doc_text(Document *doc, BlockKind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    doc_add(doc, (Block){.kind = kind, .text = vformat(doc->arena, format, args)});
    va_end(args);
}

void doc_attach(Document *doc) {
    LAST(doc->blocks).is_attached = true;
}

void doc_lines(Document *doc, BlockKind kind, Strings lines) {
    Block block = {.kind = kind};
    push_all(doc->arena, &block.lines, lines);
    if (lines.count)
        doc_add(doc, block);
}

Table *doc_table(Document *doc, const char *align, Strings header) {
    Table *table = NEW(doc->arena, Table, 1);
    table->align = align;
    push_all(doc->arena, &table->header, header);
    doc_add(doc, (Block){.kind = TABLE, .table = table});
    return table;
}

void table_row(Document *doc, Table *table, Strings cells) {
    TableRow row = {0};
    EACH (cell, cells)
        PUSH(doc->arena, row.cells, or_else(*cell, "-"));
    PUSH(doc->arena, table->rows, row);
}

static Strings changed_lines(Arena *a, Strings lines, TextChange *change) {
    Strings changed = {0};
    EACH (line, lines)
        PUSH(a, changed, change(a, *line));
    return changed;
}

Document doc_with_texts_changed(const Document *doc, TextChange *change) {
    Arena *a = doc->arena;
    Document copy = {.arena = a,
                     .title = change(a, doc->title),
                     .json = doc->json ? json_with_texts_changed(a, doc->json, change) : NULL,
                     .csv = change(a, doc->csv)};
    EACH (block, doc->blocks) {
        if (!block->table) {
            doc_add(&copy, *block);
            LAST(copy.blocks).text = change(a, block->text);
            LAST(copy.blocks).lines = changed_lines(a, block->lines, change);
            continue;
        }
        Table *table = doc_table(&copy, block->table->align, changed_lines(a, block->table->header, change));
        LAST(copy.blocks).is_attached = block->is_attached;
        EACH (row, block->table->rows) {
            PUSH(a, table->rows, *row);
            LAST(table->rows).cells = changed_lines(a, row->cells, change);
            Pairs *items = row->items ? NEW(a, Pairs, row->cells.count) : NULL;
            for (size_t cell = 0; items && cell < row->cells.count; cell++)
                EACH (item, row->items[cell])
                    PUSH(a, items[cell], (Pair){change(a, item->key), item->value});
            LAST(table->rows).items = items;
        }
    }
    return copy;
}

Document doc_without_withheld(const Document *doc) {
    return doc_with_texts_changed(doc, without_withheld);
}

Tone tone_of(const char *word) {
    if (!word || *word < 'a')
        return PLAIN;
    return among(word, "certified pass ok intact reproduced unchanged improved identical accepted") ? GOOD
           : among(word, "rejected fail failed damaged regressed different differs")                ? BAD
           : among(word, "partial stale rehearsal unknown warn noisy dipped inconclusive not-comparable")
               ? DOUBTFUL
               : PLAIN;
}

const char *figure_text(Arena *a, double value) {
    return isnan(value) ? NULL : format(a, value < 1 ? "%.4g" : "%.2f", value);
}

const char *ratio_text(Arena *a, double ratio) {
    return isnan(ratio) ? NULL : format(a, "%.*fx", ratio < 2 ? 3 : 2, ratio);
}

const char *percent_text(Arena *a, double share) {
    return isnan(share) ? NULL : format(a, "%.2f%%", 100 * share);
}

const char *change_text(Arena *a, double ratio) {
    return isnan(ratio) ? NULL : format(a, "%+.1f%%", round(1000 * (ratio - 1)) / 10 + 0.0);
}

const char *range_text(Arena *a, const char *low, const char *high) {
    return low && high ? format(a, "%s to %s", low, high) : NULL;
}

const char *xml_escaped(Arena *a, const char *text) {
    text = printable(a, text);
    if (!strpbrk(text, "&<>\"'"))
        return text;
    Buffer b = {.arena = a};
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            buffer_addf(&b, "&#%d;", *text);
        else
            buffer_add_bytes(&b, text, 1);
    return buffer_text(&b);
}
