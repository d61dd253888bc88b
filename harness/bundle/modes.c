#include "bundle/modes.h"

#include "base/json_write.h"

enum { MAX_MODES = 2000, MAX_CELLS = 1000, MAX_MODES_IN_CELL = 8, MAX_TOKENS = 1 << 24 };

static void put_mode(Json *list, const ScoreMode *mode) {
    Json *object = put_object(list, NULL);
    put_text(object, "id", mode->id);
    put_text(object, "reference", mode->reference);
    put_number(object, "context", mode->context);
    put_number(object, "chunks", mode->chunks);
    put_number(object, "rows", mode->rows);
    put_number(object, "sequences", mode->sequences);
    Pair optional[] = {{"attention", mode->attention},
                       {"key_type", mode->key_type},
                       {"value_type", mode->value_type},
                       {"model", mode->model},
                       {"repeats", mode->repeats}};
    for (size_t i = 0; i < COUNT(optional); i++)
        if (optional[i].value)
            put_text(object, optional[i].key, optional[i].value);
    if (mode->is_mixed)
        put_bool(object, "mixed", true);
    if (mode->is_kernel_test)
        put_bool(object, "probe", true);
}

void modes_put(Json *manifest, const Record *record) {
    Json *list = put_array(manifest, "modes");
    EACH (mode, record->modes)
        put_mode(list, mode);
    put_text(manifest, "unprobed", record->untested);
    list = put_array(manifest, "kernels");
    EACH (cell, record->grid) {
        Json *object = put_object(list, NULL);
        put_text(object, "name", cell->kernel);
        put_text(object, "shape", cell->shape);
        put_text(object, "table", cell->table);
        put_text(object, "row", cell->row);
        put_text(object, "column", cell->column);
        put_strings(object, "rests_on", cell->rests_on);
        Json *ids = put_array(object, "modes");
        EACH (mode, cell->modes)
            put_text(ids, NULL, mode->id);
    }
}

static ScoreMode read_mode(JsonReader *r, const Json *object) {
    return (ScoreMode){.id = json_string(r, object, "id", ""),
                       .reference = json_string(r, object, "reference", ""),
                       .context = json_int(r, object, "context", 4, MAX_TOKENS, 4),
                       .chunks = json_int(r, object, "chunks", 1, 64, 1),
                       .rows = json_int(r, object, "rows", 1, MAX_TOKENS, 1),
                       .sequences = json_int(r, object, "sequences", 1, 64, 1),
                       .attention = json_string(r, object, "attention", NULL),
                       .key_type = json_string(r, object, "key_type", NULL),
                       .value_type = json_string(r, object, "value_type", NULL),
                       .model = json_string(r, object, "model", NULL),
                       .repeats = json_string(r, object, "repeats", NULL),
                       .is_mixed = json_bool(r, object, "mixed", false),
                       .is_kernel_test = json_bool(r, object, "probe", false)};
}

static GridCell read_cell(JsonReader *r, const Json *object, ScoreModes modes) {
    GridCell cell = {.kernel = json_string(r, object, "name", ""),
                     .shape = json_string(r, object, "shape", ""),
                     .table = json_string(r, object, "table", ""),
                     .row = json_string(r, object, "row", ""),
                     .column = json_string(r, object, "column", ""),
                     .rests_on = json_strings(r, object, "rests_on")};
    json_array(r, object, "modes", MAX_MODES_IN_CELL);
    Strings ids = r->failed ? (Strings){0} : json_strings(r, object, "modes");
    EACH (id, ids)
        if (mode_named(modes, *id))
            PUSH(r->arena, cell.modes, *mode_named(modes, *id));
    if (!ids.count || cell.modes.count != ids.count || LAST(cell.modes).is_mixed)
        json_fail(r, object, "a kernel needs modes from \"modes\", of which the last is not mixed");
    return cell;
}

void modes_read(JsonReader *r, Record *record) {
    const Json *modes = json_array(r, r->root, "modes", MAX_MODES),
               *cells = json_array(r, r->root, "kernels", MAX_CELLS), *item;
    record->untested = json_string(r, r->root, "unprobed", NULL);
    cJSON_ArrayForEach (item, modes)
        PUSH(r->arena, record->modes, read_mode(r, item));
    cJSON_ArrayForEach (item, cells)
        if (!r->failed)
            PUSH(r->arena, record->grid, read_cell(r, item, record->modes));
}
