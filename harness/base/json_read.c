// cJSON does not record where in the text a value was. So to find the line for an error, we count the tokens
// that come before the value in the tree, and then skip that many tokens in the text.
#include "base/json_read.h"

#include "base/phrase.h"
#include "base/sha256.h"

#include <math.h>
#include <string.h>

static int line_at(const char *text, const char *at) {
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

bool json_open(JsonReader *r, Arena *a, const char *name, const char *text, Error *err) {
    const char *end = text;
    *r = (JsonReader){.arena = a, .name = name, .text = text, .root = json_next(a, &end), .err = err};
    if (!r->root && !json_within_limits(text))
        return FAIL(err, STATUS_INPUT, "%s: over the limit of %d levels of nesting or %d values", name,
                    JSON_MAX_DEPTH, JSON_MAX_VALUES);
    end += strspn(end, " \t\n");
    // The parser may stop in the white space after the last bracket, so back up to some text that the error
    // can quote.
    while (!r->root && end > text && strchr(" \t\n", *end))
        end--;
    if (!r->root || *end)
        return FAIL(err, STATUS_INPUT,
                    "%s:%d: not valid JSON near \"%.24s\"; look for a missing or trailing comma, a comment "
                    "or a curly quote",
                    name, line_at(text, end), *end ? rest_of_line(a, end) : "the end");
    if (!cJSON_IsObject(r->root))
        return FAIL(err, STATUS_INPUT, "%s:1: expected an object, in { }", name);
    return true;
}

// Counts keys and values in document order, up to `wanted`.
static bool count_before(const Json *value, const Json *wanted, size_t *tokens) {
    if (value == wanted)
        return true;
    *tokens += value->string ? 2 : 1;
    for (const Json *child = value->child; child; child = child->next)
        if (count_before(child, wanted, tokens))
            return true;
    return false;
}

static int line_of(const JsonReader *r, const Json *value) {
    static const char *const between = " \t\n,:]}";
    size_t tokens = 0;
    if (!count_before(r->root, value, &tokens))
        return 1;
    const char *at = r->text + strspn(r->text, between);
    for (; tokens && *at; tokens--) {
        at = *at == '"'                 ? json_skip_string(at)
             : *at == '[' || *at == '{' ? at + 1
                                        : at + strcspn(at, between);
        at += strspn(at, between);
    }
    return line_at(r->text, at);
}

void json_fail(JsonReader *r, const Json *at, const char *format, ...) {
    if (r->failed)
        return;
    va_list args;
    va_start(args, format);
    const char *message = vformat(r->arena, format, args);
    if (r->text)
        error_set(r->err, STATUS_INPUT, "%s:%d: %s", r->name, line_of(r, at), message);
    else
        error_set(r->err, STATUS_INPUT, "%s, %s", r->name, message);
    va_end(args);
    r->failed = true;
}

static void refuse_repeat(JsonReader *r, const Json *object, const Json *item) {
    if (cJSON_GetObjectItemCaseSensitive(object, item->string) != item)
        json_fail(r, item, "\"%s\" is given twice; keep one", item->string);
}

void json_keys(JsonReader *r, const Json *object, const char *required, const char *optional) {
    if (!object)
        return;
    if (!cJSON_IsObject(object)) {
        json_fail(r, object, "expected an object, in { }");
        return;
    }
    for (const Json *item = object->child; item && !r->failed; item = item->next) {
        if (!among(item->string, required) && !among(item->string, optional)) {
            const char *key = format(r->arena, "%.64s", item->string);
            r->unfamiliar = true;
            json_fail(r, item, "unknown key \"%s\"; did you mean \"%s\"?", key,
                      nearest(r->arena, key, format(r->arena, "%s %s", required, optional)));
        }
        refuse_repeat(r, object, item);
    }
    Strings keys = split(r->arena, required, ' ');
    EACH (key, keys)
        if (!member(object, *key))
            json_fail(r, object, "\"%s\" is missing; add it", *key);
}

static const Json *typed(JsonReader *r, const Json *object, const char *key, int types,
                         const char *expected) {
    const Json *value = member(object, key);
    if (!value || (value->type & types))
        return value;
    json_fail(r, value, "\"%s\" must be %s", key, expected);
    return NULL;
}

const char *json_string(JsonReader *r, const Json *object, const char *key, const char *fallback) {
    const Json *value = typed(r, object, key, cJSON_String, "a string, in double quotes");
    return value ? value->valuestring : fallback;
}

const char *json_choice(JsonReader *r, const Json *object, const char *key, const char *choices,
                        const char *fallback) {
    const char *text = json_string(r, object, key, NULL);
    if (among(text, choices))
        return text;
    if (text && !r->failed) {
        r->unfamiliar = true;
        json_fail(r, member(object, key), "\"%s\" is \"%.64s\", but must be one of: %s", key, text, choices);
    }
    return fallback;
}

int json_enum(JsonReader *r, const Json *object, const char *key, const char *const *names, int count,
              int fallback) {
    const char *text = json_string(r, object, key, NULL);
    int index = name_index(text, names, count);
    if (!text || index >= 0)
        return text ? index : fallback;
    Strings choices = {0};
    for (int i = 0; i < count; i++)
        if (names[i])
            PUSH(r->arena, choices, names[i]);
    json_choice(r, object, key, join(r->arena, choices, " "), NULL);
    return fallback;
}

const char *json_sha256(JsonReader *r, const Json *object, const char *key) {
    const char *text = json_string(r, object, key, NULL);
    const char *hash = text ? sha256_parse(r->arena, trimmed(r->arena, text, strlen(text))) : NULL;
    if (text && !hash)
        json_fail(r, member(object, key), "\"%s\" must be 64 hex digits, as shasum -a 256 prints them", key);
    return hash;
}

double json_number(JsonReader *r, const Json *object, const char *key, double low, double high,
                   double fallback) {
    const Json *value = typed(r, object, key, cJSON_Number, "a number, without quotes");
    if (value && value->valuedouble >= low && value->valuedouble <= high)
        return value->valuedouble;
    if (value)
        json_fail(r, value, "\"%s\" must be from %.15g to %.15g", key, low, high);
    return fallback;
}

double json_whole(JsonReader *r, const Json *object, const char *key, double low, double high,
                  double fallback) {
    double number = json_number(r, object, key, low, high, fallback);
    if (number > floor(number))
        json_fail(r, member(object, key), "\"%s\" must be a whole number", key);
    return number;
}

int json_int(JsonReader *r, const Json *object, const char *key, int low, int high, int fallback) {
    return (int)json_whole(r, object, key, low, high, fallback);
}

bool json_bool(JsonReader *r, const Json *object, const char *key, bool fallback) {
    const Json *value = typed(r, object, key, cJSON_True | cJSON_False, "true or false, without quotes");
    return value ? cJSON_IsTrue(value) : fallback;
}

static const Json *at_most(JsonReader *r, const Json *value, int most) {
    if (cJSON_GetArraySize(value) <= most)
        return value;
    json_fail(r, value, "\"%s\" is over the limit of %d entries", value->string, most);
    return NULL;
}

const Json *json_array(JsonReader *r, const Json *object, const char *key, int most) {
    return at_most(r, typed(r, object, key, cJSON_Array, "a list, in [ ]"), most);
}

const Json *json_object(JsonReader *r, const Json *object, const char *key) {
    const Json *value = at_most(r, typed(r, object, key, cJSON_Object, "an object, in { }"), 1000), *item;
    cJSON_ArrayForEach (item, value)
        refuse_repeat(r, value, item);
    return value;
}

Strings json_strings(JsonReader *r, const Json *object, const char *key) {
    Strings strings = {0};
    const Json *array = json_array(r, object, key, 1000), *item;
    cJSON_ArrayForEach (item, array) {
        if (cJSON_IsString(item))
            PUSH(r->arena, strings, item->valuestring);
        else
            json_fail(r, item, "each entry of \"%s\" must be a string, in double quotes", key);
    }
    return strings;
}

Pairs json_pairs(JsonReader *r, const Json *object, const char *key) {
    Pairs pairs = {0};
    const Json *members = json_object(r, object, key), *item;
    cJSON_ArrayForEach (item, members) {
        const char *text = scalar_text(r->arena, item);
        if (text)
            PUSH(r->arena, pairs, (Pair){item->string, text});
        else
            json_fail(r, item, "\"%s\" must be one string, number or boolean", item->string);
    }
    return pairs;
}
