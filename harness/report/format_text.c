// A document for a terminal.
#include "base/encoding.h"
#include "report/formats.h" // declares render_text

// A stranger's line break could pass for a line of ours.
static const char *one_line(Arena *a, const char *text) {
    return replace_all(a, printable(a, text), "\n", " ");
}

static void add_styled(Buffer *b, const char *text, const char *style) {
    if (style)
        addf(b, "\033[%sm%s\033[0m", style, text);
    else
        add(b, text);
}

static const char *style_of(const char *word, bool colour) {
    static const char *const styles[] = {NULL, "1;32", "1;33", "1;31"};
    return colour ? styles[tone_of(word)] : NULL;
}

static void add_row(Buffer *b, const Table *table, const size_t *widths, Strings cells, const char *style,
                    bool colour) {
    for (size_t i = 0; i < cells.count; i++) {
        const char *cell = one_line(b->arena, cells.at[i]);
        int padding = (int)(widths[i] - display_width(cell));
        addf(b, "  %*s", table->align[i] == 'r' ? padding : 0, "");
        add_styled(b, cell, style ? style : style_of(cell, colour));
        addf(b, "%*s", table->align[i] == 'l' ? padding : 0, "");
    }
    while (b->size && b->data[b->size - 1] == ' ')
        b->size--;
    add(b, "\n");
}

static void widen(Arena *a, size_t *widths, Strings cells) {
    for (size_t i = 0; i < cells.count; i++) {
        size_t width = display_width(one_line(a, cells.at[i]));
        widths[i] = width > widths[i] ? width : widths[i];
    }
}

static void add_table(Buffer *b, const Table *table, bool colour) {
    size_t *widths = NEW(b->arena, size_t, table->header.count);
    widen(b->arena, widths, table->header);
    EACH (row, table->rows)
        widen(b->arena, widths, row->cells);
    add_row(b, table, widths, table->header, colour ? "2" : NULL, colour);
    EACH (row, table->rows)
        add_row(b, table, widths, row->cells, NULL, colour);
}

const char *render_text(const Document *doc) {
    bool colour = doc->colour;
    Buffer b = {.arena = doc->arena};
    bool gap = false;
    EACH (block, doc->blocks) {
        if (block->kind == TILES || block->kind == CHART || block->kind == IMAGE)
            continue;
        add(&b, gap ? "\n" : "");
        gap = block->kind != HEADING && block->kind != TITLE;
        if (block->kind == BANNER) {
            add_styled(&b, block->label, style_of(block->label, colour));
            add(&b, ": ");
        }
        if (block->text) {
            add_styled(&b, one_line(doc->arena, block->text), colour && !gap ? "1" : NULL);
            add(&b, "\n");
        }
        EACH (line, block->lines)
            addf(&b, "  %s%s\n", block->kind == BULLETS ? "- " : "", one_line(doc->arena, *line));
        if (block->table)
            add_table(&b, block->table, colour);
    }
    return buffer_text(&b);
}
