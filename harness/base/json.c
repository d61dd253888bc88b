#include "base/json.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

const char *json_skip_string(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at != '\0');
}

// Where the first value of the text ends, or NULL if the value is past the limits. This runs
// before the parser, whose tree can take forty times the memory of the text.
static const char *measure(const char *at) {
    size_t depth = 0, values = 0;
    while (*(at += strcspn(at, "\"[]{},"))) {
        char c = *at;
        at = c == '"' ? json_skip_string(at) : at + 1;
        if ((c == '[' || c == '{') && ++depth > JSON_MAX_DEPTH)
            return NULL;
        if (c != '"' && ++values > JSON_MAX_VALUES)
            return NULL;
        if ((c == ']' || c == '}') && depth-- <= 1)
            break;
    }
    return at;
}

bool json_within_limits(const char *text) {
    return measure(text);
}

static void release_tree(void *tree) {
    cJSON_Delete(tree);
}

Json *json_next(Arena *a, const char **text) {
    const char *end = measure(*text);
    Json *value = end ? cJSON_ParseWithLengthOpts(*text, (size_t)(end - *text) + 1, text, false) : NULL;
    arena_defer(a, release_tree, value);
    return value;
}

Json *new_object(Arena *a) {
    const char *empty = "{}";
    return json_next(a, &empty);
}

Json *json_copy(Arena *a, const Json *value) {
    Json *duplicate = cJSON_Duplicate(value, true);
    arena_defer(a, release_tree, duplicate);
    return duplicate;
}

Json *member(const Json *object, const char *key) {
    Json *value = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

const char *member_text(const Json *object, const char *key) {
    const Json *value = member(object, key);
    return cJSON_IsString(value) ? value->valuestring : NULL;
}

double member_number(const Json *object, const char *key) {
    const Json *value = member(object, key);
    return cJSON_IsNumber(value) ? value->valuedouble : NAN;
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
