#include "base/json.h"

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

const char *scalar_text(Arena *a, const Json *value) {
    if (cJSON_IsString(value))
        return value->valuestring;
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? "true" : "false";
    if (!cJSON_IsNumber(value))
        return NULL;
    return value->valuedouble == value->valueint ? format(a, "%d", value->valueint)
                                                 : format(a, "%.15g", value->valuedouble);
}

static void print_string(Buffer *b, const char *text) {
    add(b, "\"");
    for (text = printable(b->arena, text); *text;) {
        size_t plain = strcspn(text, "\"\\\n\t");
        add_bytes(b, text, plain);
        text += plain;
        if (*text) {
            char c = *text++;
            addf(b, "\\%c", c == '\n' ? 'n' : c == '\t' ? 't' : c);
        }
    }
    add(b, "\"");
}

static void new_line(Buffer *b, int depth) {
    add(b, "\n");
    while (depth-- > 0)
        add(b, "  ");
}

static void print_value(Buffer *b, const Json *value, int depth) {
    bool object = cJSON_IsObject(value);
    if (cJSON_IsString(value)) {
        print_string(b, value->valuestring);
        return;
    }
    if (!object && !cJSON_IsArray(value)) {
        add(b, or_else(scalar_text(b->arena, value), "null"));
        return;
    }
    // A list of short scalars, such as an argv, reads best on one line.
    bool one_line = !object;
    for (const Json *item = value->child; item; item = item->next)
        one_line &= !item->child && !contains(item->valuestring, " ");

    add(b, object ? "{" : "[");
    for (const Json *item = value->child; item; item = item->next) {
        if (!one_line)
            new_line(b, depth + 1);
        if (object) {
            print_string(b, item->string);
            add(b, ": ");
        }
        print_value(b, item, depth + 1);
        add(b, !item->next ? "" : one_line ? ", " : ",");
    }
    if (value->child && !one_line)
        new_line(b, depth);
    add(b, object ? "}" : "]");
}

const char *json_print(Arena *a, const Json *value) {
    Buffer b = {.arena = a};
    print_value(&b, value, 0);
    add(&b, "\n");
    return b.data;
}

const char *json_difference(Arena *a, const Json *left, const Json *right, const char *path) {
    if (!left || !right || (left->type & 0xFF) != (right->type & 0xFF))
        return path;
    if (cJSON_IsNumber(left))
        return fabs(left->valuedouble - right->valuedouble) <= 1e-12 * fabs(left->valuedouble) ? NULL : path;
    if (cJSON_IsString(left))
        return equal(printable(a, left->valuestring), printable(a, right->valuestring)) ? NULL : path;

    int index = 0;
    for (const Json *item = left->child; item; item = item->next, index++) {
        const char *found =
            cJSON_IsObject(left)
                ? json_difference(a, item, cJSON_GetObjectItemCaseSensitive(right, item->string),
                                  format(a, "%s.%s", path, item->string))
                : json_difference(a, item, cJSON_GetArrayItem(right, index),
                                  format(a, "%s[%d]", path, index));
        if (found)
            return found;
    }
    return index == cJSON_GetArraySize(right) ? NULL : path;
}
