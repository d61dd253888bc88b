#include "base/json_write.h"

#include "base/encoding.h"

#include <math.h>
#include <string.h>

static Json *put(Json *parent, const char *key, Json *value) {
    if (!key)
        cJSON_AddItemToArray(parent, value);
    else if (cJSON_GetObjectItemCaseSensitive(parent, key))
        cJSON_ReplaceItemInObjectCaseSensitive(parent, key, value);
    else
        cJSON_AddItemToObject(parent, key, value);
    return value;
}

Json *put_object(Json *parent, const char *key) {
    return put(parent, key, cJSON_CreateObject());
}

Json *object_at(Json *parent, const char *key) {
    Json *object = member(parent, key);
    return object ? object : put_object(parent, key);
}

Json *put_array(Json *parent, const char *key) {
    return put(parent, key, cJSON_CreateArray());
}

void put_copy(Json *parent, const char *key, const Json *value) {
    put(parent, key, value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

void put_text(Json *parent, const char *key, const char *text) {
    put(parent, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void put_number(Json *parent, const char *key, double number) {
    put(parent, key, isfinite(number) ? cJSON_CreateNumber(number) : cJSON_CreateNull());
}

void put_rounded(Json *parent, const char *key, double number, int decimals) {
    double scale = pow(10, decimals);
    put_number(parent, key, round(number * scale) / scale);
}

void put_bool(Json *parent, const char *key, bool value) {
    put(parent, key, cJSON_CreateBool(value));
}

void put_strings(Json *parent, const char *key, Strings strings) {
    Json *array = put_array(parent, key);
    EACH (text, strings)
        put_text(array, NULL, *text);
}

void put_pairs(Json *parent, const char *key, Pairs pairs) {
    Json *object = put_object(parent, key);
    EACH (pair, pairs)
        put_text(object, pair->key, pair->value);
}

static void print_string(Buffer *b, const char *text) {
    buffer_add(b, "\"");
    for (text = printable(b->arena, text); *text;) {
        size_t plain = strcspn(text, "\"\\\n\t");
        buffer_add_bytes(b, text, plain);
        text += plain;
        if (*text) {
            char c = *text++;
            buffer_addf(b, "\\%c", c == '\n' ? 'n' : c == '\t' ? 't' : c);
        }
    }
    buffer_add(b, "\"");
}

static void new_line(Buffer *b, int depth) {
    buffer_add(b, "\n");
    while (depth-- > 0)
        buffer_add(b, "  ");
}

static void print_indented(Buffer *b, const char *text, int depth) {
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        buffer_add_bytes(b, text, (size_t)(end - text));
        new_line(b, depth);
    }
    buffer_add(b, text);
}

static void print_value(Buffer *b, const Json *value, int depth) {
    bool object = cJSON_IsObject(value);
    if (cJSON_IsString(value)) {
        print_string(b, value->valuestring);
        return;
    }
    if (cJSON_IsRaw(value)) {
        print_indented(b, value->valuestring, depth);
        return;
    }
    if (!object && !cJSON_IsArray(value)) {
        buffer_add(b, or_else(scalar_text(b->arena, value), "null"));
        return;
    }
    // A list of short scalars, such as an argv, reads best on one line.
    bool one_line = !object;
    for (const Json *item = value->child; item; item = item->next)
        one_line &= !item->child && !contains(item->valuestring, " ");

    buffer_add(b, object ? "{" : "[");
    for (const Json *item = value->child; item; item = item->next) {
        if (!one_line)
            new_line(b, depth + 1);
        if (object) {
            print_string(b, item->string);
            buffer_add(b, ": ");
        }
        print_value(b, item, depth + 1);
        buffer_add(b, !item->next ? "" : one_line ? ", " : ",");
    }
    if (value->child && !one_line)
        new_line(b, depth);
    buffer_add(b, object ? "}" : "]");
}

void put_printed(Json *parent, const char *key, const Json *value) {
    Arena scratch = {0};
    Buffer b = {.arena = &scratch};
    print_value(&b, value, 0);
    put(parent, key, cJSON_CreateRaw(b.data));
    arena_free(&scratch);
}

const char *json_print(Arena *a, const Json *value) {
    Buffer b = {.arena = a};
    print_value(&b, value, 0);
    buffer_add(&b, "\n");
    return b.data;
}
