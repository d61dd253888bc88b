// A document as one HTML file, with no script and nothing to fetch.
#include "base/embedded.h"
#include "render/formats.h" // declares render_html

#include <string.h>

static const char *const tone_classes[] = {"plain", "good", "doubtful", "bad"};

static void add_element(Buffer *b, const char *open, const char *text, const char *close) {
    buffer_add(b, open);
    buffer_add(b, xml_escaped(b->arena, text));
    buffer_add(b, close);
}

// Writes text, turning each `metalproof ...` in backticks into a <code> element. Other backticks may be the
// user's, so they stay.
static void add_prose(Buffer *b, const char *open, const char *text, const char *close) {
    buffer_add(b, open);
    for (const char *start, *end; (start = strstr(text, "`metalproof")) && (end = strchr(start + 1, '`'));
         text = end + 1) {
        add_element(b, "", copy_n(b->arena, text, (size_t)(start - text)), "<code>");
        add_element(b, "", copy_n(b->arena, start + 1, (size_t)(end - start - 1)), "</code>");
    }
    add_element(b, "", text, close);
}

// Writes a cell's items. The first word of each may be a verdict, so it is coloured by its tone.
static void add_items(Buffer *b, Pairs items) {
    buffer_add(b, ">");
    EACH (item, items) {
        const char *word = copy_n(b->arena, item->key, word_size(item->key, "-"));
        buffer_add(b, item->value ? format(b->arena, "<a href=\"%s\">", xml_escaped(b->arena, item->value))
                                  : "<span>");
        add_element(b, format(b->arena, "<b class=\"%s\">", tone_classes[tone_of(word)]), word, "</b>");
        add_element(b, "", item->key + strlen(word), item->value ? "</a>" : "</span>");
    }
    buffer_add(b, "</td>");
}

// On a narrow screen a wide table's rows become cards, and each cell shows its `data-label`.
static void add_table(Buffer *b, const Table *table) {
    bool wide = table->header.count > 4 || (table->header.count > 2 && !strchr(table->align, 'r'));
    buffer_add(b, wide ? "<div class=\"scroll\"><table class=\"wide\"><thead><tr>"
                       : "<div class=\"scroll\"><table><thead><tr>");
    for (size_t i = 0; i < table->header.count; i++)
        add_element(b, table->align[i] == 'r' ? "<th class=\"r\">" : "<th>", table->header.at[i], "</th>");
    buffer_add(b, "</tr></thead><tbody>\n");
    EACH (row, table->rows) {
        buffer_add(b, "<tr>");
        for (size_t i = 0; i < row->cells.count; i++) {
            const char *cell = row->cells.at[i];
            buffer_add(b, row->items && i          ? "<td class=\"items\""
                          : table->align[i] == 'r' ? "<td class=\"r\""
                          : strlen(cell) > 32      ? "<td class=\"long\""
                                                   : "<td");
            if (wide)
                add_element(b, " data-label=\"", table->header.at[i], "\"");
            if (row->items && i)
                add_items(b, row->items[i]);
            else if (row->link && i == 0)
                add_element(b, format(b->arena, "><a href=\"%s\">", xml_escaped(b->arena, row->link)), cell,
                            "</a></td>");
            else if (tone_of(cell))
                add_element(b, format(b->arena, "><b class=\"%s\">", tone_classes[tone_of(cell)]), cell,
                            "</b></td>");
            else
                add_prose(b, ">", cell, "</td>");
        }
        buffer_add(b, "</tr>\n");
    }
    buffer_add(b, "</tbody></table></div>\n");
}

static void add_block(Buffer *b, const Block *block) {
    switch (block->kind) {
    case BANNER:
        buffer_addf(b, "<p class=\"banner %s\"><b class=\"%s\">%s</b> ", tone_classes[tone_of(block->label)],
                    tone_classes[tone_of(block->label)], block->label);
        add_prose(b, "<span>", block->text, "</span></p>\n");
        break;
    case TITLE:
        add_element(b, "<h1>", block->text, "</h1>\n");
        break;
    case HEADING:
        add_element(b, "<h2>", block->text, "</h2>\n");
        break;
    case PARAGRAPH:
        add_prose(b, "<p>", block->text, "</p>\n");
        break;
    case BULLETS:
        buffer_add(b, "<ul>");
        EACH (line, block->lines)
            add_prose(b, "<li>", *line, "</li>\n");
        buffer_add(b, "</ul>\n");
        break;
    case CODE:
        buffer_add(b, "<pre>");
        EACH (line, block->lines)
            add_element(b, "", *line, "\n");
        buffer_add(b, "</pre>\n");
        break;
    case TILES:
        buffer_add(b, "<div class=\"tiles\">");
        for (size_t i = 0; i + 1 < block->lines.count; i += 2) {
            add_element(b, "<div><strong>", block->lines.at[i], "</strong>");
            add_element(b, "", block->lines.at[i + 1], "</div>");
        }
        buffer_add(b, "</div>\n");
        break;
    case TABLE:
        add_table(b, block->table);
        break;
    case CHART:
        add_element(b, "<figure><figcaption>", block->label, "</figcaption>\n");
        buffer_add(b, block->text);
        for (size_t i = 0; i + 1 < block->lines.count; i += 2)
            add_element(b, format(b->arena, "<span class=\"key key-%s\">", block->lines.at[i]),
                        block->lines.at[i + 1], "</span> ");
        buffer_add(b, "</figure>\n");
        break;
    case IMAGE:
        break;
    }
}

const char *render_html(const Document *doc) {
    Buffer b = {.arena = doc->arena};
    buffer_add(&b, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                   "'unsafe-inline'\">\n");
    add_element(&b, "<title>", doc->title, "</title>\n<style>\n");
    buffer_add(&b, embedded("harness/render/chart.css"));
    buffer_add(&b, embedded("harness/render/page.css"));
    buffer_add(&b, "</style></head><body><main>\n");
    EACH (block, doc->blocks)
        add_block(&b, block);
    buffer_add(&b, "</main></body></html>\n");
    return b.data;
}
