#include "base/withheld.h"

#include "base/json_write.h"

#include <string.h>

static Arena lasting;
static Pairs values;

static void add_value(const char *value, const char *mark) {
    if (!pair_value(values, value))
        PUSH(&lasting, values, (Pair){text_copy(&lasting, value), text_copy(&lasting, mark)});
}

// A program that prints a value may escape it for JSON, Python, a shell or a URL.
void withhold(const char *value, const char *mark) {
    Arena a = {0};
    add_value(value, mark);
    add_value(replace_all(&a, replace_all(&a, value, "\\", "\\\\"), "\"", "\\\""), mark);
    add_value(replace_all(&a, value, "'", "'\\''"), mark);
    add_value(replace_all(&a, value, "'", "\\'"), mark);
    add_value(url_encoded(&a, value), mark);
    const char *in_query = replace_all(&a, url_encoded(&a, value), "/", "%2F");
    add_value(in_query, mark);
    add_value(replace_all(&a, in_query, "%20", "+"), mark);
    arena_free(&a);
}

Pairs withheld_values(void) {
    return values;
}

// Whether this occurrence of `value` should be masked. These matches are taken as coincidence: a short value
// inside a longer word, a number inside a longer number, a JSON key without digits, and a <tag>.
static bool stands_alone(Bytes bytes, size_t at, const char *value) {
    enum { BEYOND_CHANCE = 8 };
    const char *after = bytes.data + at + strlen(value);
    char before = *(at ? bytes.data + at - 1 : " ");
    bool is_number = !value[strspn(value, "0123456789")];
    if (is_number &&
        ((before == '.' && at > 1 && is_digit(bytes.data[at - 2])) || (*after == '.' && is_digit(after[1]))))
        return false;
    if ((before == '"' && starts_with(after, "\":") && !strpbrk(value, "0123456789")) ||
        (before == '<' && *after == '>'))
        return false;
    return (strlen(value) >= BEYOND_CHANCE && !is_number) || (!is_alnum(before) && !is_alnum(*after));
}

Bytes with_marks(Arena *a, Bytes bytes, Pairs marks) {
    Buffer out = {.arena = a};
    size_t copied = 0;
    for (size_t at = 0; marks.count && at < bytes.size;) {
        const Pair *longest = NULL;
        EACH (mark, marks)
            if (*mark->key == bytes.data[at] && starts_with(bytes.data + at, mark->key) &&
                (!longest || strlen(mark->key) > strlen(longest->key)) && stands_alone(bytes, at, mark->key))
                longest = mark;
        if (!longest) {
            at++;
            continue;
        }
        buffer_add_bytes(&out, bytes.data + copied, at - copied);
        buffer_add(&out, longest->value);
        copied = at += strlen(longest->key);
    }
    if (!copied)
        return bytes;
    buffer_add_bytes(&out, bytes.data + copied, bytes.size - copied);
    return buffer_bytes(&out);
}

Bytes bytes_without_withheld(Arena *a, Bytes bytes) {
    return with_marks(a, bytes, values);
}

const char *without_withheld(Arena *a, const char *text) {
    return text ? bytes_without_withheld(a, bytes_of(text)).data : NULL;
}

static void change_texts(Arena *a, Json *parent, const char *(*change)(Arena *a, const char *text)) {
    for (Json *item = parent->child, *next; item; item = next) {
        next = item->next;
        bool is_variable = equal(parent->string, "env") && item->string && cJSON_IsNumber(item);
        const char *text = cJSON_IsString(item) || is_variable ? scalar_text(a, item) : NULL;
        const char *changed = text ? change(a, text) : NULL;
        if (!text)
            change_texts(a, item, change);
        else if (is_variable && !equal(changed, text))
            put_text(parent, text_copy(a, item->string), changed);
        else if (!equal(changed, text))
            cJSON_SetValuestring(item, changed);
    }
}

Json *json_with_texts_changed(Arena *a, const Json *value,
                              const char *(*change)(Arena *a, const char *text)) {
    Json *copy = json_copy(a, value);
    change_texts(a, copy, change);
    return copy;
}
