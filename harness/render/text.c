// Renders a document as plain text for a terminal.
#include "base/encoding.h"
#include "base/terminal.h"
#include "render/formats.h" // declares render_text

#include <string.h>

// Text may come from a stranger's bundle, where a line break could fake a line of our own output.
static const char *one_line(Arena *a, const char *text) {
    return replace_all(a, printable(a, text), "\n", " ");
}

static void add_styled(Buffer *b, const char *text, const char *style) {
    if (style)
        buffer_addf(b, "\033[%sm%s\033[0m", style, text);
    else
        buffer_add(b, text);
}

static const char *style_of(const char *word, bool colour) {
    static const char *const styles[] = {NULL, "1;32", "1;33", "1;31"};
    return colour ? styles[tone_of(word)] : NULL;
}

enum { COLUMNS = 80 };

typedef struct {
    const Table *table;
    size_t *widths, *least; // for each column: its width as shown, and that of its longest word
    int gap;
    bool colour;
} Layout;

static void measure(Arena *a, Layout *layout, Strings cells) {
    for (size_t i = 0; i < cells.count; i++) {
        const char *cell = one_line(a, cells.at[i]);
        Strings words = wrapped(a, cell, 0);
        if (display_width(cell) > layout->widths[i])
            layout->widths[i] = display_width(cell);
        EACH (word, words)
            if (display_width(*word) > layout->least[i])
                layout->least[i] = display_width(*word);
    }
}

static size_t total_width(const Layout *layout) {
    size_t total = 0;
    for (size_t i = 0; i < layout->table->header.count; i++)
        total += layout->widths[i] + (size_t)layout->gap;
    return total;
}

// Until the table fits, narrows the column that is furthest above its minimum width. False if it can't be
// made to fit.
static bool fit(Layout *layout) {
    layout->gap = 1;
    bool fits_tightly = total_width(layout) <= COLUMNS;
    layout->gap = 2;
    if (fits_tightly && total_width(layout) > COLUMNS)
        layout->gap = 1;
    while (total_width(layout) > COLUMNS) {
        size_t loosest = 0;
        for (size_t i = 0; i < layout->table->header.count; i++)
            if (layout->widths[i] - layout->least[i] > layout->widths[loosest] - layout->least[loosest])
                loosest = i;
        if (layout->widths[loosest] > layout->least[loosest])
            layout->widths[loosest]--;
        else if (--layout->gap == 0)
            return false;
    }
    return true;
}

static void add_row(Buffer *b, const Layout *layout, Strings cells, const char *style) {
    Strings *lines = NEW(b->arena, Strings, cells.count);
    size_t height = 1;
    for (size_t i = 0; i < cells.count; i++) {
        lines[i] = wrapped(b->arena, one_line(b->arena, cells.at[i]), layout->widths[i]);
        height = lines[i].count > height ? lines[i].count : height;
    }
    for (size_t line = 0; line < height; line++) {
        for (size_t i = 0; i < cells.count; i++) {
            const char *text = line < lines[i].count ? lines[i].at[line] : "";
            int padding = (int)(layout->widths[i] - display_width(text));
            bool to_right = layout->table->align[i] == 'r';
            buffer_addf(b, "%*s", layout->gap + (to_right ? padding : 0), "");
            add_styled(b, text, style ? style : style_of(cells.at[i], layout->colour));
            buffer_addf(b, "%*s", to_right ? 0 : padding, "");
        }
        while (b->size && b->data[b->size - 1] == ' ')
            b->size--;
        buffer_add(b, "\n");
    }
}

// Prints each row as a paragraph. This is for a table that is too wide even with every cell wrapped.
static void add_cards(Buffer *b, const Table *table) {
    EACH (row, table->rows)
        for (size_t i = 0; i < row->cells.count; i++) {
            Strings lines =
                wrapped(b->arena,
                        one_line(b->arena, format(b->arena, "%s: %s", table->header.at[i], row->cells.at[i])),
                        COLUMNS - 4);
            EACH (line, lines)
                buffer_addf(b, "%s%s\n", i || line > lines.at ? "    " : "  ", *line);
        }
}

static void add_table(Buffer *b, const Table *table, bool colour) {
    size_t count = table->header.count;
    Layout layout = {.table = table,
                     .widths = NEW(b->arena, size_t, count),
                     .least = NEW(b->arena, size_t, count),
                     .colour = colour};
    measure(b->arena, &layout, table->header);
    EACH (row, table->rows)
        measure(b->arena, &layout, row->cells);
    if (!fit(&layout)) {
        add_cards(b, table);
        return;
    }
    add_row(b, &layout, table->header, colour ? "2" : NULL);
    EACH (row, table->rows)
        add_row(b, &layout, row->cells, NULL);
}

static void add_prose(Buffer *b, const Document *doc, const Block *block) {
    Arena *a = doc->arena;
    bool is_banner = block->kind == BANNER, is_heading = block->kind == TITLE || block->kind == HEADING;
    const char *text = one_line(a, is_banner ? format(a, "%s: %s", block->label, block->text) : block->text);
    text = wrapped_prose(a, text, doc->width, "");
    bool has_label = is_banner && starts_with(text, block->label);
    if (has_label)
        add_styled(b, block->label, style_of(block->label, doc->colour));
    add_styled(b, text + (has_label ? strlen(block->label) : 0), doc->colour && is_heading ? "1" : NULL);
    buffer_add(b, "\n");
}

const char *render_text(const Document *doc) {
    Arena *a = doc->arena;
    Buffer b = {.arena = a};
    bool gap = false;
    EACH (block, doc->blocks) {
        if (block->kind == TILES || block->kind == CHART || block->kind == IMAGE)
            continue;
        buffer_add(&b, gap && !block->is_attached ? "\n" : "");
        gap = block->kind != HEADING && block->kind != TITLE;
        if (block->text)
            add_prose(&b, doc, block);
        EACH (line, block->lines)
            buffer_addf(&b, "  %s%s\n", block->kind == BULLETS ? "- " : "",
                        wrapped_prose(a, one_line(a, *line), block->kind == CODE ? 0 : doc->width, "    "));
        if (block->table)
            add_table(&b, block->table, doc->colour);
    }
    return buffer_text(&b);
}
