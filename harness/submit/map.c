#include "submit/map.h"

#include "report/estimate.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *chip_of(const MapMark *mark) {
    return starts_with(mark->chip, "Apple ") ? text_after(mark->chip, " ") : or_else(mark->chip, "Unknown");
}

static const char *line_of(Arena *a, const MapMark *mark) {
    if (!mark->guest_os)
        return mark->text;
    return format(a, "%s (guest %s%s%s)", mark->text, mark->guest_os, mark->host_os ? " on " : "",
                  or_else(mark->host_os, ""));
}

// There is one column for each major version of the host's macOS, since more would make the grid too wide.
// Each line of a cell gives its exact host and guest versions.
static const char *column_of(Arena *a, const MapMark *mark) {
    return mark->host_os ? format(a, "Host macOS %.*s", (int)strcspn(mark->host_os, "."), mark->host_os)
                         : "Host not recorded";
}

// Sorts in natural order: M2 before M10, and Pro before Max.
static int by_name(const void *left, const void *right) {
    const char *l = *(const char *const *)left, *r = *(const char *const *)right;
    while (*l && *l == *r && !is_digit(*l))
        l++, r++;
    if (is_digit(*l) && is_digit(*r)) {
        char *l_rest, *r_rest;
        unsigned long one = strtoul(l, &l_rest, 10), other = strtoul(r, &r_rest, 10);
        return one != other ? (one < other ? -1 : 1) : by_name(&l_rest, &r_rest);
    }
    return (equal(l, "Pro") ? 1 : *l) - (equal(r, "Pro") ? 1 : *r);
}

void map_add_grid(Document *doc, MapMarks marks) {
    Arena *a = doc->arena;
    Strings chips = {0}, header = {0};
    PUSH(a, header, "Chip");
    EACH (mark, marks) {
        if (!has_string(chips, chip_of(mark)))
            PUSH(a, chips, chip_of(mark));
        if (!has_string(header, column_of(a, mark)))
            PUSH(a, header, column_of(a, mark));
    }
    if (!chips.count)
        return;
    qsort(chips.at, chips.count, sizeof *chips.at, by_name);
    qsort(header.at + 1, header.count - 1, sizeof *header.at, by_name);
    Table *table = doc_table(doc, memset(NEW(a, char, header.count + 1), 'l', header.count), header);
    EACH (chip, chips) {
        Pairs *items = NEW(a, Pairs, header.count);
        Strings cells = {.at = NEW(a, const char *, header.count), .count = header.count};
        cells.at[0] = *chip;
        EACH (mark, marks) {
            int column = name_index(column_of(a, mark), header.at, (int)header.count);
            if (!equal(chip_of(mark), *chip))
                continue;
            PUSH(a, items[column], (Pair){line_of(a, mark), mark->link});
            cells.at[column] = or_else(cells.at[column], mark->text);
        }
        table_row(doc, table, cells);
        LAST(table->rows).items = items;
    }
}

void map_add_speeds(Document *doc, TableEntries runs) {
    Arena *a = doc->arena;
    Pairs traits = runs.at->summary->traits;
    doc_text(doc, HEADING, "%s, with %s", pair_value(traits, "model"), pair_value(traits, "engine"));
    Table *table = doc_table(
        doc, "llrrrrl",
        STRINGS("Run", "Workload", "Unlocked", "Speed-up", "Of host", "Added to a token", "Verdict"));
    Strings labels = labels_of(a, runs);
    EACH (run, runs) {
        const Summary *s = run->summary;
        const char *label =
            runs.count > 1 ? labels.at[run - runs.at] : or_else(pair_value(s->traits, "chip"), s->name);
        EACH (figure, s->figures) {
            const Figure *gain = summary_figure(s, figure->workload, SPEEDUP);
            if (figure->role != UNLOCKED)
                continue;
            table_row(doc, table,
                      STRINGS(label, figure->workload,
                              format(a, "%s %s", figure_text(a, figure->median.value), figure->unit),
                              ratio_text(a, gain ? gain->median.value : NAN),
                              percent_text(a, figure->over_host.value),
                              milliseconds_text(a, figure->added_ms), standing_words(a, s)));
            LAST(table->rows).link = run->link;
        }
    }
}
