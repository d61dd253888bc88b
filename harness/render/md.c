// A document as GitHub-flavoured Markdown.
#include "base/encoding.h"
#include "render/formats.h" // declares render_md

#include <string.h>

static void add_escaped(Buffer *b, const char *text) {
    text = printable(b->arena, text);
    for (const char *at = text; *at; at++) {
        size_t plain = strcspn(at, "\\`*_[]<>|#&~$\n");
        buffer_add_bytes(b, at, plain);
        if (!*(at += plain))
            break;
        bool harmless = (*at == '_' && at > text && is_alnum(at[-1]) && is_alnum(at[1])) ||
                        (*at == '>' && at > text && at[-1] == '-');
        buffer_add(b, *at == '\n' ? " " : *at == '<' ? "&lt;" : harmless ? "" : "\\");
        buffer_add_bytes(b, at, *at != '\n' && *at != '<');
    }
}

static void add_linked(Buffer *b, const char *text, const char *link) {
    buffer_add(b, link ? "[" : "");
    add_escaped(b, text);
    buffer_add(b, link ? format(b->arena, "](%s)", link) : "");
}

static void add_row(Buffer *b, const TableRow *row) {
    for (size_t i = 0; i < row->cells.count; i++) {
        buffer_add(b, "| ");
        Pairs items = row->items ? row->items[i] : (Pairs){0};
        EACH (item, items) {
            buffer_add(b, item > items.at ? "<br>" : "");
            add_linked(b, item->key, item->value);
        }
        if (!items.count)
            add_linked(b, row->cells.at[i], i ? NULL : row->link);
        buffer_add(b, " ");
    }
    buffer_add(b, "|\n");
}

static void add_table(Buffer *b, const Table *table) {
    add_row(b, &(TableRow){.cells = table->header});
    for (size_t i = 0; i < table->header.count; i++)
        buffer_add(b, table->align[i] == 'r' ? "|---:" : "|---");
    buffer_add(b, "|\n");
    EACH (row, table->rows)
        add_row(b, row);
}

const char *render_md(const Document *doc) {
    Buffer b = {.arena = doc->arena};
    EACH (block, doc->blocks) {
        if (block->kind == TILES || block->kind == CHART)
            continue;
        buffer_add(&b, b.size ? "\n" : "");
        if (block->kind == IMAGE) {
            buffer_addf(&b, "![%s](%s)\n", block->label, block->text);
        } else if (block->text) {
            buffer_add(&b, block->kind == TITLE     ? "# "
                           : block->kind == HEADING ? "## "
                           : block->kind == BANNER  ? format(doc->arena, "**%s**: ", block->label)
                                                    : "");
            add_escaped(&b, block->text);
            buffer_add(&b, "\n");
        }
        EACH (line, block->lines) {
            // Code is indented and not fenced, since a fence could be closed from inside.
            buffer_add(&b, block->kind == CODE ? "    " : "- ");
            if (block->kind == CODE)
                buffer_add(&b, replace_all(doc->arena, printable(doc->arena, *line), "\n", "\n    "));
            else
                add_escaped(&b, *line);
            buffer_add(&b, "\n");
        }
        if (block->table)
            add_table(&b, block->table);
    }
    return buffer_text(&b);
}
