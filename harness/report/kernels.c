#include "report/kernels.h"

#include "base/json_write.h"
#include "report/wording.h"

#include <string.h>

static size_t position_among(Arena *a, Strings *names, const char *name) {
    if (!has_string(*names, name))
        PUSH(a, *names, name);
    return (size_t)name_index(name, names->at, (int)names->count);
}

static void add_table(Document *doc, const Judgement *j, const char *title) {
    Arena *a = doc->arena;
    Strings header = {0}, rows = {0};
    PUSH(a, header, title);
    LIST(const CellResult *) results = {0};
    EACH (kernel, j->kernels)
        EACH (result, kernel->cells)
            if (equal(result->cell->table, title)) {
                position_among(a, &header, result->cell->column);
                position_among(a, &rows, result->cell->row);
                PUSH(a, results, result);
            }
    Table *table = doc_table(doc, memset(NEW(a, char, header.count + 1), 'l', header.count), header);
    EACH (row, rows) {
        Strings cells = {.at = NEW(a, const char *, header.count), .count = header.count};
        cells.at[0] = *row;
        EACH (result, results)
            if (equal((*result)->cell->row, *row))
                cells.at[position_among(a, &header, (*result)->cell->column)] =
                    kernel_status_names[(*result)->status];
        table_row(doc, table, cells);
    }
}

void kernels_add_grid(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Strings titles = {0};
    EACH (kernel, j->kernels)
        position_among(a, &titles, kernel->worst.cell->table);
    EACH (title, titles)
        add_table(doc, j, *title);
}

// A kernel is named once if all of its shapes have the same reason. Otherwise each affected shape is named.
void kernels_add_reasons(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Pairs names_by_reason = {0};
    EACH (kernel, j->kernels) {
        bool is_uniform = true;
        EACH (result, kernel->cells)
            is_uniform = is_uniform && equal(describe(a, result->reason), describe(a, kernel->worst.reason));
        EACH (result, kernel->cells) {
            if (!result->reason || (is_uniform && result != kernel->cells.at))
                continue;
            const char *reason = describe(a, result->reason), *earlier = pair_value(names_by_reason, reason);
            const char *name =
                is_uniform ? kernel->name : format(a, "%s (%s)", kernel->name, result->cell->shape);
            set_pair(a, &names_by_reason, reason, earlier ? format(a, "%s, %s", earlier, name) : name);
        }
    }
    Strings lines = {0};
    EACH (group, names_by_reason)
        PUSH(a, lines, format(a, "%s: %s.", group->value, group->key));
    doc_lines(doc, BULLETS, lines);
}

void kernels_put(Json *root, const Judgement *j) {
    Json *list = j->kernels.count ? put_array(root, "kernels") : NULL;
    EACH (kernel, j->kernels) {
        Json *object = put_object(list, NULL);
        put_text(object, "name", kernel->name);
        put_text(object, "status", kernel_status_names[kernel->worst.status]);
        put_text(object, "detail", describe(j->arena, kernel->worst.reason));
        Json *shapes = put_array(object, "shapes");
        EACH (result, kernel->cells) {
            Json *shape = put_object(shapes, NULL);
            put_text(shape, "name", result->cell->shape);
            put_text(shape, "status", kernel_status_names[result->status]);
            put_text(shape, "detail", describe(j->arena, result->reason));
            put_number(shape, "kld", result->distance.kld);
            put_number(shape, "error", result->distance.error);
        }
    }
}
